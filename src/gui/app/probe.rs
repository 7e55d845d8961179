//! Starting a probe, and ending it.

use super::App;
use crate::engine::ProbeRequest;
use crate::engine::live::LiveRequest;
use crate::gui::state::OpenProbe;
use crate::model::{Error, Result, TextId};

impl App {
    pub(super) fn probe_selection(&mut self) -> Result<()> {
        let Some(workspace) = &mut self.state.workspace else {
            return Ok(());
        };
        let tab = workspace.tabs.active();
        let (Some(file), Some((line, expression))) =
            (tab.document.id.path(), tab.expression_at_cursor())
        else {
            return Err(Error::input("there is nothing to probe")
                .help("select a variable or an expression in a kernel"));
        };
        let request = ProbeRequest {
            file: file.into(),
            line,
            expression: expression.into(),
            pass: None,
        };
        self.probe(request);
        Ok(())
    }

    pub(super) fn probe(&mut self, request: ProbeRequest) {
        self.reload_if_pending();
        let Some(workspace) = &mut self.state.workspace else {
            return;
        };
        let document = workspace.tabs.document(&TextId::File(request.file.clone()));
        let text = document.map_or("", |document| document.text());
        self.live
            .send(LiveRequest::StartProbe(request.clone(), text.into()));
        self.screen.views.show_probe(&request);
        workspace.debug.probe = Some(OpenProbe {
            request,
            result: None,
            problem: None,
        });
    }

    pub(super) fn take_probe_check(&mut self, line: usize, problem: Option<Error>) {
        let workspace = self.state.workspace.as_mut();
        if let Some(probe) = workspace.and_then(|workspace| workspace.debug.probe.as_mut()) {
            probe.request.line = line;
            probe.problem = problem;
        }
    }

    pub(super) fn end_probe(&mut self) {
        if let Some(workspace) = &mut self.state.workspace {
            workspace.debug.probe = None;
        }
        self.screen.views.end_probe();
        self.live.send(LiveRequest::EndProbe);
    }
}
