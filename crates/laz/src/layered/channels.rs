//! The scanner channels that a chunk has used, and the switch from one to another.

use bytemuck::zeroed_box;

use super::channel::Channel;
use crate::fields::Fields;
use crate::record::bytes_at;

/// The models of up to four scanner channels.
pub(super) struct Channels {
    /// The channel of the last point.
    pub current: Box<Channel>,
    /// The other channels that this chunk has used, by number.
    others: [Option<Box<Channel>>; 4],
    /// Memory for channels, left by earlier chunks.
    spare: Vec<Box<Channel>>,
}

impl Default for Channels {
    fn default() -> Self {
        Self { current: zeroed_box(), others: Default::default(), spare: Vec::new() }
    }
}

impl Channels {
    /// Starts a chunk from its first record, with fresh models for the layers in `active`.
    pub fn start(&mut self, first: &[u8], active: Fields) {
        self.spare.extend(self.others.iter_mut().filter_map(Option::take));
        self.current.reset(Channel::number_in(first), bytes_at(first, 0), active);
    }

    /// The channel whose last record predicts the next point of channel `number`.
    pub fn predictor_of(&self, number: usize) -> &Channel {
        self.others[number].as_ref().unwrap_or(&self.current)
    }

    /// Makes another channel current. One that the chunk has not used yet starts from the last point.
    #[inline(always)]
    pub fn switch_to(&mut self, number: usize, active: Fields) {
        let next = self.others[number].take().unwrap_or_else(|| {
            let mut fresh = self.spare.pop().unwrap_or_else(zeroed_box);
            fresh.reset(number, self.current.record, active);
            fresh
        });
        let last = std::mem::replace(&mut self.current, next);
        let last_number = Channel::number_in(&last.record);
        self.others[last_number] = Some(last);
    }
}
