//! How a transform wants to be laid out on a GPU. These numbers were tuned on an H200.

/// The bytes that one packet of a launch moves.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    /// From the inputs and, under a mask, from the outputs.
    pub read: usize,
    /// To the outputs.
    pub written: usize,
    /// The items in the packet.
    pub lanes: usize,
}

impl Traffic {
    /// How many such packets a thread that looks ahead needs to keep the memory busy.
    pub fn packets_ahead(self) -> usize {
        const BYTES: usize = 192;
        BYTES / (self.read + self.written)
    }
}

/// The block size and the work per thread of a transform.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// Threads in a block.
    pub block_threads: usize,
    /// Whether the kernel has shared memory for only that many threads, so that a stream's policy
    /// must not change the block.
    pub is_block_fixed: bool,
    /// For a kernel that *looks ahead*, the most packets that a thread should take. Such a thread
    /// asks the cache for its next packet before it starts on each. That keeps the memory busy when
    /// a kernel reads little, or has too many registers for all threads to be resident.
    pub look_ahead: Option<fn(Traffic) -> usize>,
}

impl Tuning {
    /// Small blocks of short-lived threads, which beat every longer share on simple kernels.
    pub const PLAIN: Self = Self { block_threads: 128, is_block_fixed: false, look_ahead: None };

    /// For a kernel that may need many registers.
    pub const LOOKING_AHEAD: Self =
        Self { look_ahead: Some(Traffic::packets_ahead), ..Self::PLAIN };

    /// For a kernel that has no input, and so reads at most a mask and the items that it may
    /// replace. Two packets keep enough loads in flight, and more are slower. A larger block would
    /// not fit every such kernel's registers.
    pub const WITHOUT_INPUTS: Self =
        Self { block_threads: 256, look_ahead: Some(|_| 2), ..Self::PLAIN };

    /// Whether the kernel [looks ahead](Self::look_ahead).
    pub const fn looks_ahead(self) -> bool {
        self.look_ahead.is_some()
    }
}
