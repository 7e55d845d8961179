//! Resources and passes, made and changed without writing TOML.

use crate::gui::actions::Action;
use crate::gui::commands::Command;
use crate::gui::widgets::{combo, committed, empty, heading, icon_button, named};
use crate::gui::workspace::Workspace;
use crate::model::{Arg, ArgKind, ChannelOrder, ChannelType, Signature, units};
use crate::plan::{Bound, Launch, Resolved, ResolvedArg, Sampler};
use crate::project::edit::{Address, Edit, Editor, typed, typed_list};
use crate::project::{Pass, PassBody, Project, Resource, ResourceKind};
use eframe::egui::collapsing_header::CollapsingState;
use eframe::egui::{self, Ui};

pub fn free_name(project: &Project, stem: &str) -> String {
    let mut names = (1..).map(|n| {
        if n == 1 {
            stem.into()
        } else {
            format!("{stem}{n}")
        }
    });
    names
        .find(|name| project.resource(name).is_none() && project.param(name).is_none())
        .expect("there are endless names")
}

#[derive(Clone, Copy, PartialEq)]
enum Entry {
    Text,
    Value,
    List,
}

struct Form<'a> {
    workspace: &'a Workspace,
    project: &'a Project,
    fields: &'a Editor,
    actions: &'a mut Vec<Action>,
}

pub fn show(
    ui: &mut Ui,
    workspace: &Workspace,
    project: &Project,
    fields: &Editor,
    actions: &mut Vec<Action>,
) {
    let mut form = Form {
        workspace,
        project,
        fields,
        actions,
    };
    heading(ui, "Resources", |ui| {
        drop(named(
            ui.menu_button("+", |ui| form.add_resource(ui)).response,
            "Add a resource",
        ))
    });
    if project.resources.is_empty() {
        empty(ui, "None yet. Drop a picture or an array on the window.");
    }
    for resource in &project.resources {
        form.resource(ui, resource);
    }
    ui.separator();
    let list = Address::of(&["passes"]);
    if !fields.has_passes_of(project) {
        ui.disable();
    }
    heading(ui, "Passes", |ui| {
        let menu = ui.menu_button("+", |ui| {
            for kernel in form.kernels() {
                form.actions.extend(
                    ui.button(&kernel.name)
                        .clicked()
                        .then(|| Action::AddPass(kernel.name.clone())),
                );
            }
            ui.separator();
            form.add_step(ui, &list, project.passes.len());
        });
        named(menu.response, "Add a pass");
    });
    if project.passes.is_empty() {
        empty(ui, "None yet. Add one to run a kernel.");
    }
    form.passes(ui, &project.passes, &list);
}

fn row(ui: &mut Ui, label: &str, about: &str, control: impl FnOnce(&mut Ui)) {
    ui.horizontal(|ui| {
        ui.allocate_ui_with_layout(
            egui::vec2(62.0, 21.0),
            egui::Layout::left_to_right(egui::Align::Center),
            |ui| {
                ui.set_width(62.0);
                ui.add(egui::Label::new(label).truncate())
                    .on_hover_text(about);
            },
        );
        control(ui);
    });
}

impl<'a> Form<'a> {
    fn kernels(&self) -> &'a [Signature] {
        self.workspace
            .draft
            .compiled
            .as_ref()
            .map_or(&[], |compiled| &compiled.kernels)
    }

    fn edit(&mut self, edit: Edit) {
        self.actions.push(Action::Edit(vec![edit]));
    }

    /// An empty field removes its key. The edit goes before the click or the key that ended the typing, which may move
    /// the pass or save the file.
    fn commit(&mut self, address: Address, text: &str, entry: Entry) {
        let edit = match entry {
            _ if text.trim().is_empty() => Edit::Remove(address),
            Entry::Text => Edit::Set(address, text.trim().into()),
            Entry::Value => Edit::Set(address, typed(text)),
            Entry::List => Edit::Set(address, typed_list(text)),
        };
        self.actions.insert(0, Action::Edit(vec![edit]));
    }

    fn field(&mut self, ui: &mut Ui, table: &Address, key: &str, entry: Entry, about: &str) {
        row(ui, key, about, |ui| {
            let address = table.key(key);
            if let Some(text) = committed(
                ui,
                key,
                &self.fields.shown(&address, entry == Entry::List),
                about,
            ) {
                self.commit(address, &text, entry);
            }
        });
    }

    fn choice<S: AsRef<str>>(
        &mut self,
        ui: &mut Ui,
        table: &Address,
        key: &str,
        about: &str,
        usual: &str,
        options: impl Iterator<Item = S>,
    ) {
        let current = Some(self.fields.shown(&table.key(key), false))
            .filter(|shown| !shown.is_empty())
            .unwrap_or(usual.into());
        row(ui, key, about, |ui| {
            combo(ui, key, &current, ui.available_width(), |ui| {
                for option in options {
                    if ui
                        .selectable_label(current == option.as_ref(), option.as_ref())
                        .clicked()
                    {
                        self.edit(Edit::Set(table.key(key), option.as_ref().into()));
                    }
                }
            });
        });
    }

    fn add_resource(&mut self, ui: &mut Ui) {
        self.actions.extend(
            ui.button("From a file…")
                .clicked()
                .then_some(Action::Command(Command::AddData)),
        );
        if ui.button("Empty buffer").clicked() {
            let name = free_name(self.project, "buffer");
            self.actions.push(Action::Edit(vec![
                Edit::set(&["buffers", &name, "type"], "float"),
                Edit::set(&["buffers", &name, "shape"], typed_list("1024")),
            ]));
        }
        if ui.button("Empty image").clicked() {
            self.edit(Edit::set(
                &["images", &free_name(self.project, "image"), "size"],
                typed_list("512, 512"),
            ));
        }
    }

    fn resource(&mut self, ui: &mut Ui, resource: &Resource) {
        let (name, is_image) = (
            resource.name.as_str(),
            matches!(resource.kind, ResourceKind::Image { .. }),
        );
        let table = Address::of(&[if is_image { "images" } else { "buffers" }, name]);
        let layout = self.workspace.prepared.as_ref().and_then(|prepared| {
            Some(&prepared.plan().resources[prepared.plan().resource(name)?].layout)
        });
        let mut state = CollapsingState::load_with_default_open(
            ui.ctx(),
            ui.scope_id().with(("resource", name)),
            false,
        );
        ui.horizontal(|ui| {
            named(
                state.show_toggle_button(ui, egui::collapsing_header::paint_default_icon),
                &format!("Edit {name}"),
            );
            self.actions.extend(
                ui.link(name)
                    .on_hover_text("Show it")
                    .clicked()
                    .then(|| Action::Show(name.into())),
            );
            ui.add(
                egui::Label::new(
                    egui::RichText::new(layout.map(ToString::to_string).unwrap_or_default())
                        .weak()
                        .small(),
                )
                .truncate(),
            );
        });
        state.show_body_unindented(ui, |ui| {
            ui.push_id(name, |ui| {
                self.field(ui, &table, "file", Entry::Text, "a path");
                self.field(
                    ui,
                    &table,
                    "init",
                    Entry::Value,
                    "zeros, range, random, a number",
                );
                if is_image {
                    let format = layout.and_then(|layout| layout.image);
                    self.field(ui, &table, "size", Entry::List, "width, height");
                    self.choice(
                        ui,
                        &table,
                        "order",
                        "The channels",
                        format.map_or("", |format| format.order.name()),
                        ChannelOrder::ALL.iter().map(|order| order.name()),
                    );
                    self.choice(
                        ui,
                        &table,
                        "channel",
                        "The type of each",
                        format.map_or("", |format| format.channel.name()),
                        ChannelType::ALL.iter().map(|channel| channel.name()),
                    );
                } else {
                    self.field(ui, &table, "shape", Entry::List, "rows, columns");
                    self.field(ui, &table, "type", Entry::Text, "the kernel's");
                }
                if ui.button(format!("Remove {name}")).clicked() {
                    self.edit(Edit::Remove(table.clone()));
                }
            });
        });
    }

    /// Offers the passes that run no kernel.
    fn add_step(&mut self, ui: &mut Ui, list: &Address, len: usize) {
        let new = |key: &str, value| {
            vec![
                Edit::Append(list.clone()),
                Edit::Set(list.index(len).key(key), value),
            ]
        };
        if ui.button("A loop").clicked() {
            self.actions.push(Action::Edit(
                [
                    new("repeat", 2.into()),
                    vec![Edit::Set(list.index(len).key("passes"), typed("[]"))],
                ]
                .concat(),
            ));
        }
        if let Some(first) = self
            .project
            .resources
            .first()
            .filter(|_| ui.button("A fill").clicked())
        {
            self.actions.push(Action::Edit(new(
                "fill",
                typed(&format!("{{ {} = 0 }}", *first.name)),
            )));
        }
    }

    fn passes(&mut self, ui: &mut Ui, passes: &[Pass], list: &Address) {
        for (at, pass) in passes.iter().enumerate() {
            let title = pass
                .name
                .as_deref()
                .map(String::as_str)
                .unwrap_or(match &*pass.body {
                    PassBody::Call(call) => &call.kernel,
                    PassBody::Fill(_) => "fill",
                    PassBody::Loop(_) => "loop",
                });
            let mut state = CollapsingState::load_with_default_open(
                ui.ctx(),
                ui.scope_id().with(("pass", at)),
                !pass.once && passes.iter().take(at).all(|earlier| earlier.once),
            );
            ui.horizontal(|ui| {
                named(
                    state.show_toggle_button(ui, egui::collapsing_header::paint_default_icon),
                    &format!("Edit pass {title}"),
                );
                ui.label(title);
                ui.weak(if pass.once { "once" } else { "" });
                ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                    if icon_button(ui, "×", &format!("Remove pass {title}")) {
                        self.edit(Edit::Remove(list.index(at)));
                    }
                    if at > 0 && icon_button(ui, "↑", &format!("Move pass {title} up")) {
                        self.edit(Edit::MoveUp(list.index(at)));
                    }
                });
            });
            state.show_body_unindented(ui, |ui| {
                ui.push_id(at, |ui| self.pass(ui, pass, &list.index(at)))
            });
        }
    }

    fn pass(&mut self, ui: &mut Ui, pass: &Pass, table: &Address) {
        match &*pass.body {
            PassBody::Fill(_) => self.field(ui, table, "fill", Entry::Value, "{ name = 0 }"),
            PassBody::Loop(inner) => {
                _ = ui.indent("loop", |ui| {
                    let (list, len) = (table.key("passes"), inner.len());
                    self.passes(ui, inner, &list);
                    ui.menu_button("Add to the loop", |ui| {
                        for kernel in self
                            .kernels()
                            .iter()
                            .filter(|kernel| ui.button(&kernel.name).clicked())
                        {
                            let set = |key, value| Edit::Set(list.index(len).key(key), value);
                            self.actions.push(Action::Edit(vec![
                                Edit::Append(list.clone()),
                                set("kernel", kernel.name.as_str().into()),
                                set("global", typed_list("1")),
                            ]));
                        }
                        self.add_step(ui, &list, len);
                    });
                })
            }
            PassBody::Call(call) => {
                let signature = self
                    .kernels()
                    .iter()
                    .find(|kernel| kernel.name == *call.kernel);
                self.choice(
                    ui,
                    table,
                    "kernel",
                    &signature.map(Signature::resources_text).unwrap_or_default(),
                    "",
                    self.kernels().iter().map(|kernel| &kernel.name),
                );
                self.field(ui, table, "global", Entry::List, "x, y, z");
                self.field(ui, table, "local", Entry::List, "the driver's choice");
                let launch = self.launch_of(pass);
                if let Some((_, resolved)) = &launch {
                    ui.small(egui::RichText::new(sizes_text(resolved)).weak());
                }
                for (at, arg) in signature
                    .iter()
                    .flat_map(|signature| &signature.args)
                    .enumerate()
                {
                    self.argument(
                        ui,
                        &table.key("args"),
                        arg,
                        launch.and_then(|(launch, resolved)| {
                            value_text(&launch.args.get(at)?.1, resolved.args.get(at)?)
                        }),
                    );
                }
            }
        }
        egui::CollapsingHeader::new("More")
            .id_salt("more")
            .default_open(pass.repeat.is_some() && pass.call().is_none())
            .show_unindented(ui, |ui| {
                self.field(ui, table, "name", Entry::Text, "the kernel's");
                let general = [
                    ("when", "always"),
                    ("once", "false"),
                    ("repeat", "1"),
                    ("index", "a name for the round"),
                    ("until", "done[0] != 0"),
                    ("swap", "[[\"a\", \"b\"]]"),
                ];
                for (key, hint) in general {
                    self.field(ui, table, key, Entry::Value, hint);
                }
                if pass.call().is_some() {
                    self.field(ui, table, "offset", Entry::List, "0");
                    for (key, hint) in [("bytes", "for GB/s"), ("flops", "for GFLOP/s")] {
                        self.field(ui, table, key, Entry::Value, hint);
                    }
                }
            });
    }

    /// The pass as it last ran.
    fn launch_of(&self, pass: &Pass) -> Option<(&'a Launch, &'a Resolved)> {
        let prepared = self
            .workspace
            .prepared
            .as_ref()
            .filter(|prepared| std::ptr::eq(&*prepared.project, self.project))?;
        let position = pass.id;
        let (at, launch) = prepared
            .plan()
            .launches
            .iter_enumerated()
            .find(|(_, launch)| launch.pass == position)?;
        Some((
            launch,
            self.workspace
                .progress
                .as_ref()?
                .launched
                .get(at)?
                .as_ref()?,
        ))
    }

    fn argument(&mut self, ui: &mut Ui, args: &Address, arg: &Arg, value: Option<String>) {
        let fields = arg
            .elem()
            .into_iter()
            .flat_map(|elem| elem.outline())
            .map(|[name, kind, _]| format!("\n.{name}: {kind}"));
        let about = format!(
            "{}{}",
            arg.declaration(),
            fields.take(40).collect::<String>()
        );
        ui.push_id(("arg", &arg.name), |ui| {
            if arg.takes_resource() {
                let project = self.project;
                let suitable = project.resources.iter().filter(|resource| {
                    matches!(resource.kind, ResourceKind::Image { .. })
                        == matches!(arg.kind, ArgKind::Image { .. })
                });
                return self.choice(
                    ui,
                    args,
                    &arg.name,
                    &about,
                    if project.resource(&arg.name).is_some() {
                        &arg.name
                    } else {
                        "Choose…"
                    },
                    suitable.map(|resource| &resource.name.value),
                );
            }
            let (address, hint) = (
                args.key(&arg.name),
                value
                    .as_ref()
                    .map_or(arg.type_name(), |value| format!("= {value}")),
            );
            let written = self.fields.shown(&address, false);
            row(ui, &arg.name, &about, |ui| {
                if let Some(text) =
                    committed(ui, &format!("Argument {}", arg.name), &written, &hint)
                {
                    self.commit(address, &text, Entry::Value);
                }
            });
            if written.contains(char::is_alphabetic) && value.is_some() {
                row(ui, "", "", |ui| {
                    drop(
                        ui.add(
                            egui::Label::new(egui::RichText::new(hint).weak().small()).truncate(),
                        ),
                    )
                });
            }
        });
    }
}

fn sizes_text(launch: &Resolved) -> String {
    let local = launch
        .local
        .as_ref()
        .map(|local| format!(" in groups of {}", units::extent(local)))
        .unwrap_or_default();
    let memory = if launch.local_bytes > 0 {
        format!(", {} local", units::bytes(launch.local_bytes))
    } else {
        String::new()
    };
    format!(
        "{} work-items{local}{memory}",
        units::extent(&launch.global)
    )
}

fn value_text(bound: &Bound, resolved: &ResolvedArg) -> Option<String> {
    match (bound, resolved) {
        (Bound::Value(packing), ResolvedArg::Value(bytes))
            if bytes.len() == packing.elem.size() =>
        {
            Some(packing.elem.text(bytes))
        }
        (_, ResolvedArg::LocalBytes(bytes)) => Some(units::bytes(*bytes as u64)),
        (_, ResolvedArg::Sampler(sampler)) => Some(format!(
            "{}, {}",
            Sampler::ADDRESSES[sampler.address],
            Sampler::FILTERS[sampler.filter]
        )),
        _ => None,
    }
}
