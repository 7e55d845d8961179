//! Drawing data from its own bytes.
//!
//! The shader reads any type out of a storage buffer. So there is no texture and no texture limit,
//! and shared memory is drawn where it lies.

use super::tone::ToneMapping;
use super::upload::Upload;
use crate::engine::preview::Pixels;
use crate::engine::{Answer, QueryData, QueryKind};
use crate::gui::graphics::{Graphics, SharedBuffer};
use crate::gui::theme::{INFINITE, NAN};
use crate::model::{Column, Scalar};
use eframe::egui::{self, Rect};
use eframe::egui_wgpu::{Callback, CallbackResources, CallbackTrait};
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use wgpu::BufferUsages;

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

/// The cases of `number_at` in the shader.
fn shader_kind(scalar: Scalar) -> u32 {
    match scalar {
        Scalar::I8 => 0,
        Scalar::U8 => 1,
        Scalar::I16 => 2,
        Scalar::U16 => 3,
        Scalar::I32 => 4,
        Scalar::U32 => 5,
        Scalar::I64 => 6,
        Scalar::U64 => 7,
        Scalar::F16 => 8,
        Scalar::F32 => 9,
        Scalar::F64 => 10,
    }
}

impl Uniforms {
    pub fn new(drawn: &[Option<Column>], stride: usize, count: usize, tone: &ToneMapping) -> Self {
        let lane = |at: usize| drawn.get(at).and_then(Option::as_ref);
        let stop = |at: usize| tone.map.colour(at as f64 / (MAP_STOPS - 1) as f64);
        Self {
            offsets: std::array::from_fn(|at| lane(at).map_or(-1, |column| column.offset as i32)),
            kinds: std::array::from_fn(|at| {
                lane(at).map_or(0, |column| shader_kind(column.scalar))
            }),
            count: count as u32,
            stride: stride as u32,
            low: tone.range.0 as f32,
            gain: tone.gain() as f32,
            is_mapped: (drawn.len() == 1).into(),
            is_linear: tone.is_linear.into(),
            marks: [NAN, INFINITE].map(|colour| colour.to_normalized_gamma_f32()),
            map: std::array::from_fn(|at| stop(at).to_normalized_gamma_f32()),
            ..bytemuck::Zeroable::zeroed()
        }
    }
}

#[derive(Clone, Copy)]
pub enum Geometry {
    Picture,
    Points(u32),
}

pub struct Renderer {
    graphics: Graphics,
    layout: wgpu::BindGroupLayout,
    image: wgpu::RenderPipeline,
    points: wgpu::RenderPipeline,
    /// Shared memory of views that have gone, which the frame in progress may still draw from.
    retired: RefCell<Vec<Arc<Pixels>>>,
}

fn bind_group_layout(device: &wgpu::Device) -> wgpu::BindGroupLayout {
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
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &[
            entry(0, wgpu::BufferBindingType::Uniform),
            entry(1, wgpu::BufferBindingType::Storage { read_only: true }),
        ],
    })
}

/// The shader's entry points are `NAME_vertex` and `NAME_fragment`.
fn pipeline(
    graphics: &Graphics,
    module: &wgpu::ShaderModule,
    layout: &wgpu::PipelineLayout,
    name: &str,
) -> wgpu::RenderPipeline {
    let target = wgpu::ColorTargetState {
        format: graphics.format,
        blend: Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
        write_mask: wgpu::ColorWrites::ALL,
    };
    graphics
        .device
        .create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(name),
            layout: Some(layout),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(&format!("{name}_vertex")),
                compilation_options: Default::default(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some(&format!("{name}_fragment")),
                compilation_options: Default::default(),
                targets: &[Some(target)],
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        })
}

impl Renderer {
    pub fn new(graphics: Graphics) -> Self {
        let device = &graphics.device;
        let module = device.create_shader_module(wgpu::include_wgsl!("draw.wgsl"));
        let layout = bind_group_layout(device);
        let pipeline_layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(&layout)],
            immediate_size: 0,
        });
        Self {
            image: pipeline(&graphics, &module, &pipeline_layout, "image"),
            points: pipeline(&graphics, &module, &pipeline_layout, "point"),
            layout,
            graphics,
            retired: RefCell::default(),
        }
    }

    /// Gives shared memory back to the worker, once the card has finished drawing from it.
    fn release(&self, pixels: Arc<Pixels>) {
        if let Some(shared) = SharedBuffer::holding(&pixels) {
            shared.release();
            self.graphics
                .queue
                .on_submitted_work_done(move || drop(pixels));
        }
    }

    /// Only for use before a frame has drawn anything.
    pub fn release_retired(&self) {
        for pixels in self.retired.take() {
            self.release(pixels);
        }
    }

    fn buffer(&self, size: usize, usage: BufferUsages) -> wgpu::Buffer {
        self.graphics.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: size as u64,
            usage: usage | BufferUsages::COPY_DST,
            mapped_at_creation: false,
        })
    }

    fn bind(&self, uniforms: &wgpu::Buffer, data: &wgpu::Buffer) -> wgpu::BindGroup {
        let entries = [(0, uniforms), (1, data)].map(|(binding, buffer)| wgpu::BindGroupEntry {
            binding,
            resource: buffer.as_entire_binding(),
        });
        self.graphics
            .device
            .create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &self.layout,
                entries: &entries,
            })
    }
}

/// One view's memory on the card.
pub struct Canvas {
    renderer: Rc<Renderer>,
    uniforms: wgpu::Buffer,
    /// The answer whose pixels `bindings` holds.
    bound_answer: Option<Rc<Answer>>,
    bindings: Option<wgpu::BindGroup>,
    /// Shared memory that is being drawn from.
    shared_pixels: Option<Arc<Pixels>>,
    /// Where pixels from the host are copied to.
    upload: Option<Upload>,
}

impl Canvas {
    pub fn new(renderer: Rc<Renderer>) -> Self {
        Self {
            uniforms: renderer.buffer(size_of::<Uniforms>(), BufferUsages::UNIFORM),
            renderer,
            bound_answer: None,
            bindings: None,
            shared_pixels: None,
            upload: None,
        }
    }

    /// Makes `len` bytes of pixels ready to draw, and gives the buffer that holds them.
    pub fn upload(&mut self, pixels: &Arc<Pixels>, len: usize) -> Option<wgpu::Buffer> {
        if let Some(earlier) = self.shared_pixels.take() {
            self.renderer.release(earlier);
        }
        if let Some(shared) = SharedBuffer::holding(pixels) {
            self.shared_pixels = Some(pixels.clone());
            return Some(shared.acquire().clone());
        }
        let bytes = pixels.on_host()?.get(..len)?;
        let graphics = &self.renderer.graphics;
        self.upload.take_if(|upload| !upload.suits(len));
        let upload = self
            .upload
            .get_or_insert_with(|| Upload::new(&graphics.device, len));
        upload.write(graphics, bytes);
        Some(upload.buffer.clone())
    }

    fn bind_answer(&mut self, answer: &Rc<Answer>) {
        if self
            .bound_answer
            .as_ref()
            .is_some_and(|bound| Rc::ptr_eq(bound, answer))
        {
            return;
        }
        if let QueryKind::Picture(region) = &answer.query.kind
            && let Ok((layout, QueryData::Picture(pixels))) = &answer.result
        {
            let data = self.upload(pixels, region.len() * layout.elem.size());
            self.bindings = data.map(|data| self.renderer.bind(&self.uniforms, &data));
            self.bound_answer = Some(answer.clone());
        }
    }

    pub fn draw(
        &mut self,
        answer: &Rc<Answer>,
        rect: Rect,
        mut uniforms: Uniforms,
        geometry: Geometry,
    ) -> egui::Shape {
        self.bind_answer(answer);
        let Some(bindings) = self.bindings.clone() else {
            return egui::Shape::Noop;
        };
        let graphics = &self.renderer.graphics;
        uniforms.target_is_srgb = graphics.format.is_srgb().into();
        graphics
            .queue
            .write_buffer(&self.uniforms, 0, bytemuck::bytes_of(&uniforms));
        let (pipeline, triangles) = match geometry {
            Geometry::Picture => (self.renderer.image.clone(), 1),
            Geometry::Points(count) => (self.renderer.points.clone(), count),
        };
        Callback::new_paint_callback(
            rect,
            DrawCall {
                pipeline,
                bindings,
                triangles,
            },
        )
        .into()
    }
}

impl Drop for Canvas {
    fn drop(&mut self) {
        self.renderer
            .retired
            .borrow_mut()
            .extend(self.shared_pixels.take());
    }
}

struct DrawCall {
    pipeline: wgpu::RenderPipeline,
    bindings: wgpu::BindGroup,
    triangles: u32,
}

impl CallbackTrait for DrawCall {
    fn paint(
        &self,
        _: egui::PaintCallbackInfo,
        pass: &mut wgpu::RenderPass<'static>,
        _: &CallbackResources,
    ) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bindings, &[]);
        pass.draw(0..3 * self.triangles, 0..1);
    }
}
