//! Starting a probe, keeping it on its line, and ending it.

use super::App;
use crate::engine::ProbeRequest;
use crate::engine::live::LiveRequest;
use crate::gui::state::OpenProbe;
use crate::model::{Error, Result, TextId};
use crate::ops::debug::follow_line;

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
        self.screen.views.show_probe(&request);
        self.live.send(LiveRequest::SetProbe(Some(request.clone())));
        if workspace
            .debug
            .probe
            .as_ref()
            .is_none_or(|open| open.request != request)
        {
            workspace.debug.probe = Some(OpenProbe {
                text: document.map_or("", |document| document.text()).into(),
                request,
                result: None,
                problem: None,
            });
        }
    }

    /// Moves the probe with its line, before the edited text is loaded.
    pub(super) fn follow_probed_line(&mut self) {
        let Some(workspace) = &mut self.state.workspace else {
            return;
        };
        if let Some(OpenProbe { request, text, .. }) = &mut workspace.debug.probe
            && let Some(document) = workspace.tabs.document(&TextId::File(request.file.clone()))
            && **text != *document.text()
        {
            request.line = follow_line(text, document.text(), request.line);
            *text = document.text().into();
            self.live.send(LiveRequest::SetProbe(Some(request.clone())));
        }
    }

    pub(super) fn take_probe_problem(&mut self, problem: Option<Error>) {
        let workspace = self.state.workspace.as_mut();
        if let Some(probe) = workspace.and_then(|workspace| workspace.debug.probe.as_mut()) {
            probe.problem = problem;
        }
    }

    pub(super) fn end_probe(&mut self) {
        if let Some(workspace) = &mut self.state.workspace {
            workspace.debug.probe = None;
        }
        self.screen.views.end_probe();
        self.live.send(LiveRequest::SetProbe(None));
    }
}
