//! Graphs of kernels that run one after another, and are launched as one.

use std::ffi::c_void;
use std::ptr;

use super::context::Handle;
use super::types::{
    CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC, CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
    CUDA_KERNEL_NODE_PARAMS, CUgraph_st, CUgraphEdgeData, CUgraphExec_st, CUgraphNode_st,
};
use super::{Context, Function, Launch, Result, Stream, driver_version, raw};

/// The first driver whose graphs let a kernel overlap the one before.
const OVERLAPS_SINCE: u32 = 12_030;

/// A chain of kernels that is still being built.
#[derive(Debug)]
pub struct Chain {
    handle: Handle<CUgraph_st>,
    nodes: Vec<Handle<CUgraphNode_st>>,
    context: Context,
}

/// A chain that can be launched. Launches that are queued outlive it, and any change to it.
#[derive(Debug)]
pub struct Graph {
    handle: Handle<CUgraphExec_st>,
    chain: Chain,
}

fn node(function: &Function, launch: Launch, values: &[*const c_void]) -> CUDA_KERNEL_NODE_PARAMS {
    let (blocks, threads) = (launch.blocks, launch.threads);
    CUDA_KERNEL_NODE_PARAMS {
        func: function.handle.0,
        gridDimX: blocks[0],
        gridDimY: blocks[1],
        gridDimZ: blocks[2],
        blockDimX: threads[0],
        blockDimY: threads[1],
        blockDimZ: threads[2],
        sharedMemBytes: launch.shared_bytes,
        kernelParams: values.as_ptr().cast_mut().cast(),
        extra: ptr::null_mut(),
    }
}

impl Chain {
    /// A chain of no kernels.
    pub fn new(context: &Context) -> Result<Self> {
        let (_current, mut handle) = (context.enter()?, ptr::null_mut());
        // SAFETY: the driver writes one handle.
        unsafe { raw::cuGraphCreate(&raw mut handle, 0) }?;
        Ok(Self { handle: Handle(handle), nodes: Vec::new(), context: context.clone() })
    }

    /// Appends a kernel, and copies its parameters.
    ///
    /// # Safety
    /// `parameters` must point to values of its parameters' types, and `function` outlive the chain.
    pub unsafe fn push(
        &mut self,
        function: &Function,
        launch: Launch,
        parameters: &[*const c_void],
    ) -> Result<()> {
        let _current = self.context.enter()?;
        let last = self.nodes.last().map(|last| last.0);
        let overlaps = launch.overlap && driver_version()? >= OVERLAPS_SINCE;
        let overlapped = last.filter(|_| overlaps);
        let awaited = last.filter(|_| !overlaps);
        let (awaited, mut new) = (awaited.as_slice(), ptr::null_mut());
        let overlap = CUgraphEdgeData {
            from_port: CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
            type_: CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC,
            ..CUgraphEdgeData::default()
        };
        let (graph, node) = (self.handle.0, node(function, launch, parameters));
        // SAFETY: the caller vouches for the parameters, and the other nodes are this graph's.
        unsafe {
            raw::cuGraphAddKernelNode(&raw mut new, graph, awaited.as_ptr(), awaited.len(), &node)?;
            if let Some(last) = overlapped {
                raw::cuGraphAddDependencies_v2(graph, &last, &new, &overlap, 1)?;
            }
        }
        self.nodes.push(Handle(new));
        Ok(())
    }

    /// Makes it ready to launch, which takes as long as many launches.
    pub fn finish(self) -> Result<Graph> {
        let (_current, mut handle) = (self.context.enter()?, ptr::null_mut());
        // SAFETY: the graph is alive, and the driver writes one handle.
        unsafe { raw::cuGraphInstantiateWithFlags(&raw mut handle, self.handle.0, 0) }?;
        Ok(Graph { handle: Handle(handle), chain: self })
    }
}

impl Graph {
    /// Gives kernel number `index` another shape and other parameters. Its overlap stays as it was.
    ///
    /// # Safety
    /// As for [`Chain::push`].
    pub unsafe fn change(
        &mut self,
        index: usize,
        function: &Function,
        launch: Launch,
        parameters: &[*const c_void],
    ) -> Result<()> {
        let _current = self.chain.context.enter_to_enqueue()?;
        let (which, node) = (self.chain.nodes[index].0, node(function, launch, parameters));
        // SAFETY: the node is this graph's, and the caller vouches for the parameters.
        unsafe { raw::cuGraphExecKernelNodeSetParams(self.handle.0, which, &node) }
    }

    /// Enqueues its kernels.
    ///
    /// # Safety
    /// As for [`Stream::launch`], for each of them.
    pub unsafe fn launch(&mut self, stream: &Stream) -> Result<()> {
        let _current = self.chain.context.enter()?;
        // SAFETY: both are alive, and the caller vouches for the kernels.
        unsafe { raw::cuGraphLaunch(self.handle.0, stream.handle.0) }
    }
}

impl Drop for Chain {
    fn drop(&mut self) {
        // SAFETY: the handle is ours.
        self.context.release(&self.handle, |handle| unsafe { raw::cuGraphDestroy(handle) });
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, and the driver keeps what queued launches need.
        let destroy = |handle| unsafe { raw::cuGraphExecDestroy(handle) };
        self.chain.context.release(&self.handle, destroy);
    }
}
