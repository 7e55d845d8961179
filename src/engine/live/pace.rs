//! When frames are due, while they play.

use std::time::{Duration, Instant};

const FRAME: Duration = Duration::from_micros(16_667);
const BETWEEN_THUMBNAILS: Duration = Duration::from_millis(250);

pub struct Pace {
    next: Instant,
    next_thumbnails: Instant,
    /// The device's own time for a frame, once it is known.
    frame_time: Option<Duration>,
}

impl Pace {
    pub fn new() -> Self {
        Self {
            next: Instant::now(),
            next_thumbnails: Instant::now(),
            frame_time: None,
        }
    }

    pub fn until_next(&self) -> Duration {
        self.next.saturating_duration_since(Instant::now())
    }

    /// How many frames to run now, if any. With `drops_pictures`, a slow link costs pictures and not frames.
    pub fn due(&mut self, drops_pictures: bool) -> Option<u64> {
        let now = Instant::now();
        let late = now.checked_duration_since(self.next)?;
        let frames = self
            .frame_time
            .filter(|_| drops_pictures)
            .map_or(1, |each| frames_to_catch_up(late, each));
        self.next = (self.next + FRAME * frames).max(now);
        Some(frames.into())
    }

    pub fn take_thumbnails_due(&mut self) -> bool {
        let now = Instant::now();
        let is_due = now >= self.next_thumbnails;
        if is_due {
            self.next_thumbnails = now + BETWEEN_THUMBNAILS;
        }
        is_due
    }

    pub fn ran(&mut self, frames: u64, took: Duration) {
        self.frame_time = Some(took.div_f64(frames.max(1) as f64));
    }
}

/// Catching up takes at most half a second, so that a device that is itself too slow still shows pictures.
fn frames_to_catch_up(late: Duration, each: Duration) -> u32 {
    const MOST_TIME: Duration = Duration::from_millis(500);
    let affordable = if each < FRAME {
        MOST_TIME.div_duration_f64(each)
    } else {
        1.0
    };
    (1.0 + late.div_duration_f64(FRAME))
        .min(affordable)
        .min(600.0) as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_link_is_caught_up_with_and_a_slow_device_is_not() {
        let frames = |late, each| {
            frames_to_catch_up(Duration::from_millis(late), Duration::from_millis(each))
        };
        assert_eq!(
            [
                frames(0, 1),
                frames(510, 1),
                frames(5000, 10),
                frames(5000, 40),
                frames(1, 0)
            ],
            [1, 31, 50, 1, 1]
        );
    }
}
