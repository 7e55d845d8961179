//! Drawing data from its own bytes: the shader reads any type out of a storage buffer, so there is no texture and
//! no texture limit, and shared memory is drawn where it lies.

use super::tone::Tone;
use crate::engine::preview::Pixels;
use crate::engine::{Answer, Ask, Data};
use crate::gui::graphics::Graphics;
use crate::gui::theme::{INFINITE, NAN};
use crate::model::Column;
use eframe::egui::{self, Rect};
use eframe::egui_wgpu::{Callback, CallbackResources, CallbackTrait};
use std::rc::Rc;
use std::sync::Arc;

const MAP_STOPS: usize = 32;

/// As `Uniforms` in the shader.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Uniforms {
    pub offsets: [i32; 4],
    pub kinds: [u32; 4],
    pub origin: [f32; 2],
    pub span: [f32; 2],
    pub size: [u32; 2],
    pub count: u32,
    pub stride: u32,
    pub low: f32,
    pub gain: f32,
    pub white: f32,
    pub dim: f32,
    pub is_mapped: u32,
    pub is_linear: u32,
    pub target_is_srgb: u32,
    pub radius: f32,
    pub clip_from_point: [[f32; 4]; 4],
    pub marks: [[f32; 4]; 2],
    pub map: [[f32; 4]; MAP_STOPS],
}

impl Uniforms {
    pub fn new(drawn: &[Option<Column>], stride: usize, count: usize, tone: &Tone) -> Self {
        let lane = |at: usize| drawn.get(at).and_then(Option::as_ref);
        Self {
            offsets: std::array::from_fn(|at| lane(at).map_or(-1, |column| column.offset as i32)),
            kinds: std::array::from_fn(|at| lane(at).map_or(0, |column| column.scalar as u32)),
            count: count as u32,
            stride: stride as u32,
            low: tone.range.0 as f32,
            gain: (f64::from(tone.exposure.exp2()) / (tone.range.1 - tone.range.0)) as f32,
            is_mapped: (drawn.len() == 1).into(),
            is_linear: tone.is_linear.into(),
            marks: [NAN, INFINITE].map(|colour| colour.to_normalized_gamma_f32()),
            map: std::array::from_fn(|at| {
                tone.colour(at as f64 / (MAP_STOPS - 1) as f64)
                    .to_normalized_gamma_f32()
            }),
            ..bytemuck::Zeroable::zeroed()
        }
    }
}

pub struct Renderer {
    graphics: Graphics,
    layout: wgpu::BindGroupLayout,
    image: wgpu::RenderPipeline,
    points: wgpu::RenderPipeline,
}

impl Renderer {
    pub fn new(graphics: Graphics) -> Self {
        let device = &graphics.device;
        let module = device.create_shader_module(wgpu::include_wgsl!("draw.wgsl"));
        let entry = |binding, ty| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::VERTEX_FRAGMENT,
            ty: wgpu::BindingType::Buffer {
                ty,
                has_dynamic_offset: false,
                min_binding_size: None,
            },
            count: None,
        };
        let entries = [
            entry(0, wgpu::BufferBindingType::Uniform),
            entry(1, wgpu::BufferBindingType::Storage { read_only: true }),
        ];
        let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: None,
            entries: &entries,
        });
        let whole = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(&layout)],
            immediate_size: 0,
        });
        let target = [Some(wgpu::ColorTargetState {
            format: graphics.format,
            blend: Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
            write_mask: wgpu::ColorWrites::ALL,
        })];
        let pipeline = |name: &str| {
            device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some(name),
                layout: Some(&whole),
                vertex: wgpu::VertexState {
                    module: &module,
                    entry_point: Some(&format!("{name}_vertex")),
                    compilation_options: Default::default(),
                    buffers: &[],
                },
                fragment: Some(wgpu::FragmentState {
                    module: &module,
                    entry_point: Some(&format!("{name}_fragment")),
                    compilation_options: Default::default(),
                    targets: &target,
                }),
                primitive: Default::default(),
                depth_stencil: None,
                multisample: Default::default(),
                multiview_mask: None,
                cache: None,
            })
        };
        let (image, points) = (pipeline("image"), pipeline("point"));
        Self {
            graphics,
            layout,
            image,
            points,
        }
    }

    fn buffer(&self, size: usize, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        self.graphics.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: size as u64,
            usage: usage | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        })
    }
}

/// One pane's memory on the card.
#[derive(Default)]
pub struct Canvas {
    shown: Option<Rc<Answer>>,
    /// Shared memory that is being drawn from.
    held: Option<Arc<Pixels>>,
    own: Option<wgpu::Buffer>,
    uniforms: Option<wgpu::Buffer>,
    bindings: Option<wgpu::BindGroup>,
}

impl Canvas {
    /// Gives shared memory back to the worker, once the card has finished drawing from it.
    pub fn release(&mut self, renderer: Option<&Renderer>) {
        if let Some((held, renderer)) = self.held.take().zip(renderer) {
            renderer
                .graphics
                .queue
                .on_submitted_work_done(move || drop(held));
        }
    }

    /// Makes `len` bytes of pixels ready to draw, and gives the buffer that holds them.
    pub fn upload(
        &mut self,
        renderer: &Renderer,
        pixels: &Arc<Pixels>,
        len: usize,
    ) -> Option<wgpu::Buffer> {
        self.release(Some(renderer));
        if let Pixels::OnCard(buffer) = &**pixels {
            self.held = Some(pixels.clone());
            return buffer.downcast_ref().cloned();
        }
        let (bytes, queue, size) = (
            pixels.on_host()?.get(..len)?,
            &renderer.graphics.queue,
            len.next_multiple_of(4) + 8,
        );
        self.own
            .take_if(|own| !(size..4 * size).contains(&(own.size() as usize)));
        let own = self.own.get_or_insert_with(|| {
            renderer.buffer(
                size,
                wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC,
            )
        });
        let (words, tail) = bytes.split_at(len / 4 * 4);
        queue.write_buffer(own, 0, words);
        queue.write_buffer(own, words.len() as u64, &[tail, &[0; 4]].concat()[..4]);
        Some(own.clone())
    }

    /// Draws a picture, or with `points` that many points.
    pub fn draw(
        &mut self,
        renderer: &Renderer,
        answer: &Rc<Answer>,
        rect: Rect,
        mut uniforms: Uniforms,
        points: Option<u32>,
    ) -> egui::Shape {
        let own_uniforms = self
            .uniforms
            .get_or_insert_with(|| {
                renderer.buffer(size_of::<Uniforms>(), wgpu::BufferUsages::UNIFORM)
            })
            .clone();
        if let (Ask::Picture(region), Ok((layout, Data::Picture(pixels)))) =
            (&answer.query.ask, &answer.result)
            && !self
                .shown
                .replace(answer.clone())
                .is_some_and(|shown| Rc::ptr_eq(&shown, answer))
        {
            self.bindings = self
                .upload(renderer, pixels, region.len() * layout.elem.size())
                .map(|data| {
                    let entries = [(0, &own_uniforms), (1, &data)].map(|(binding, buffer)| {
                        wgpu::BindGroupEntry {
                            binding,
                            resource: buffer.as_entire_binding(),
                        }
                    });
                    renderer
                        .graphics
                        .device
                        .create_bind_group(&wgpu::BindGroupDescriptor {
                            label: None,
                            layout: &renderer.layout,
                            entries: &entries,
                        })
                });
        }
        uniforms.target_is_srgb = renderer.graphics.format.is_srgb().into();
        renderer
            .graphics
            .queue
            .write_buffer(&own_uniforms, 0, bytemuck::bytes_of(&uniforms));
        let (pipeline, vertices) =
            points.map_or((&renderer.image, 3), |count| (&renderer.points, 3 * count));
        let draw = |bindings| {
            Callback::new_paint_callback(
                rect,
                Draw {
                    pipeline: pipeline.clone(),
                    bindings,
                    vertices,
                },
            )
            .into()
        };
        self.bindings.clone().map_or(egui::Shape::Noop, draw)
    }
}

struct Draw {
    pipeline: wgpu::RenderPipeline,
    bindings: wgpu::BindGroup,
    vertices: u32,
}

impl CallbackTrait for Draw {
    fn paint(
        &self,
        _: egui::PaintCallbackInfo,
        pass: &mut wgpu::RenderPass<'static>,
        _: &CallbackResources,
    ) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bindings, &[]);
        pass.draw(0..self.vertices, 0..1);
    }
}
