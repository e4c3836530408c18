//! `GpuMat`: cv2.cuda's methods, and what an array needs in Python.

use dlpark::python::ExportRequest;
use std::sync::Arc;

use gpu_core::{Depth, DeviceId, Scale};
use numpy::PyArrayDescr;
use pyo3::exceptions::PyAttributeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple, PyType};

use super::{indexing, work};
use crate::arguments::expr::Expr;
use crate::arguments::gpu_mat::GpuMat;
use crate::arguments::input::{Input, unshareable};
use crate::arguments::numbers::{Count, Counts, Int, Real, Type, extract};
use crate::arguments::overloads::Arguments;
use crate::arguments::stream::OnStream;
use crate::error::{Error, Result};
use crate::exchange::list::List;
use crate::exchange::{cuda_array, dlpack};
use crate::functions::channels::copy_to;
use crate::functions::memory::from_dlpack;
use crate::memory::form::{Form, Shape, depth_code, dtype_name};
use crate::memory::layout::Layout;
use crate::streams::current;

type Object<'py> = Bound<'py, PyAny>;
type Positional<'py> = Bound<'py, PyTuple>;
type Keywords<'py> = Bound<'py, PyDict>;

impl GpuMat {
    /// An empty one describes itself as no rows of bytes.
    fn layout(&self) -> Arc<Layout> {
        let nothing = || Layout::packed(Form::new(&[0, 0], Depth::U8).expect("it is small"));
        self.array().map_or_else(nothing, |array| array.layout().clone())
    }

    fn form(&self) -> Form {
        self.layout().form.clone()
    }
}

#[pymethods]
impl GpuMat {
    #[new]
    #[pyo3(signature = (*args, **kwargs))]
    fn new<'py>(
        args: &Positional<'py>,
        kwargs: Option<&Keywords<'py>>,
    ) -> Result<Bound<'py, Self>> {
        let forms =
            ["", "arr", "rows cols type s?", "size type s?", "m roi", "m rowRange colRange"];
        let (py, arguments) = (args.py(), Arguments::bind(&forms, args, kwargs)?);
        let matrix = Bound::new(py, Self::default())?;
        if let Some(parent) = arguments.get::<Input>("m")? {
            matrix.get().replace(Some(indexing::region(&parent.array, &arguments)?));
        } else if arguments.object("type").is_some() {
            matrix.get().replace(Some(work::zeros(py, work::form_of(&arguments)?)?));
            if let Some(value) = arguments.get("s")? {
                work::fill(&matrix, &value, None, OnStream::default())?;
            }
        } else if let Some(object) = arguments.object("arr") {
            match Input::shared(&object)? {
                Some(input) if !input.is_host => drop(matrix.get().replace(Some(input.array))),
                Some(input) if input.can_be_moved() => {
                    work::upload(&matrix, &input, OnStream::default())?
                }
                _ => {
                    let packed = Some(object.extract::<Input>()?).filter(|input| input.is_host);
                    work::upload(&matrix, &packed.ok_or_else(unshareable)?, OnStream::default())?;
                }
            }
        }
        Ok(matrix)
    }

    #[staticmethod]
    #[pyo3(signature = (x, /))]
    fn from_dlpack(x: &Object<'_>) -> Result<Self> {
        from_dlpack(x)
    }

    // Memory

    #[pyo3(signature = (*args, **kwargs))]
    fn create(&self, args: &Positional<'_>, kwargs: Option<&Keywords<'_>>) -> Result<()> {
        let form =
            work::form_of(&Arguments::bind(&["rows cols type", "size type"], args, kwargs)?)?;
        if self.array().is_none_or(|own| *own.form() != form) {
            self.replace(Some(work::zeros(args.py(), form)?));
        }
        Ok(())
    }

    fn release(&self) {
        self.replace(None);
    }

    fn swap(&self, mat: &Object<'_>) -> Result<()> {
        let other: Py<Self> = extract(mat, "a GpuMat")?;
        self.replace(other.get().replace(self.array()));
        Ok(())
    }

    #[pyo3(signature = (arr, stream=OnStream::default()))]
    fn upload(slf: &Bound<'_, Self>, arr: Input, stream: OnStream) -> Result<()> {
        work::upload(slf, &arr, stream)
    }

    #[pyo3(signature = (*args, **kwargs))]
    fn download<'py>(
        &self,
        args: &Positional<'py>,
        kwargs: Option<&Keywords<'py>>,
    ) -> Result<Object<'py>> {
        let arguments = Arguments::bind(&["dst?", "stream dst?"], args, kwargs)?;
        let stream = arguments.get("stream")?.unwrap_or_default();
        work::download(args.py(), self.require_array()?, arguments.object("dst"), stream)
    }

    #[pyo3(name = "clone")]
    fn duplicate<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        match self.array() {
            Some(array) => work::copy(py, array),
            None => Ok(Bound::new(py, Self::default())?.into_any()),
        }
    }

    // Operations

    #[pyo3(name = "copyTo", signature = (*args, **kwargs))]
    fn copy_to<'py>(
        &self,
        args: &Positional<'py>,
        kwargs: Option<&Keywords<'py>>,
    ) -> Result<Object<'py>> {
        let arguments = Arguments::bind(
            &["dst?", "stream dst?", "mask dst?", "mask stream dst?"],
            args,
            kwargs,
        )?;
        let (mask, stream) = (arguments.get("mask")?, arguments.get("stream")?.unwrap_or_default());
        copy_to(args.py(), self.require_array()?.into(), mask, arguments.object("dst"), stream)
    }

    #[pyo3(name = "setTo", signature = (*args, **kwargs))]
    fn set_to<'py>(
        slf: Bound<'py, Self>,
        args: &Positional<'py>,
        kwargs: Option<&Keywords<'py>>,
    ) -> Result<Bound<'py, Self>> {
        let arguments = Arguments::bind(&["s stream?", "s mask? stream?"], args, kwargs)?;
        let stream = arguments.get("stream")?.unwrap_or_default();
        work::fill(&slf, &arguments.required("s")?, arguments.get("mask")?, stream).map(|()| slf)
    }

    #[pyo3(name = "convertTo", signature = (*args, **kwargs))]
    fn convert_to<'py>(
        &self,
        args: &Positional<'py>,
        kwargs: Option<&Keywords<'py>>,
    ) -> Result<Object<'py>> {
        let forms = [
            "rtype stream dst?",
            "rtype dst? alpha? beta? stream?",
            "rtype alpha beta? stream? dst?",
        ];
        let arguments = Arguments::bind(&forms, args, kwargs)?;
        let number = |name, default| {
            Ok::<_, Error>(arguments.get(name)?.map_or(default, |Real(value)| value))
        };
        let (scale, stream) =
            (Scale::new(number("alpha", 1.0)?, number("beta", 0.0)?), arguments.get("stream")?);
        let (rtype, dst) = (arguments.required("rtype")?, arguments.object("dst"));
        work::convert(
            args.py(),
            self.require_array()?,
            rtype,
            scale,
            dst,
            stream.unwrap_or_default(),
        )
    }

    #[pyo3(name = "assignTo", signature = (m, r#type=Type::default()))]
    fn assign_to(&self, m: &Object<'_>, r#type: Type) -> Result<()> {
        let to: Py<Self> = extract(m, "a GpuMat")?;
        let array = match r#type.0 {
            Some(_) => {
                let new = work::convert(
                    m.py(),
                    self.require_array()?,
                    r#type,
                    Scale::NONE,
                    None,
                    OnStream::default(),
                )?;
                Some(new.extract::<Input>()?.array)
            }
            None => self.array(),
        };
        to.get().replace(array);
        Ok(())
    }

    fn expr(&self) -> Result<Expr> {
        Ok(Input::from(self.require_array()?).into())
    }

    // Views

    fn __getitem__(&self, key: &Object<'_>) -> Result<Self> {
        indexing::index(self.require_array()?, key).map(Self::from)
    }

    fn row(&self, y: Count) -> Result<Self> {
        self.require_array()?.slice(0, y.0..y.0 + 1, 1).map(Self::from)
    }

    fn col(&self, x: Count) -> Result<Self> {
        self.require_array()?.slice(1, x.0..x.0 + 1, 1).map(Self::from)
    }

    #[pyo3(name = "rowRange", signature = (startrow, endrow=None))]
    fn row_range(&self, startrow: Counts, endrow: Option<Counts>) -> Result<Self> {
        indexing::range(&self.require_array()?, 0, startrow, endrow).map(Self::from)
    }

    #[pyo3(name = "colRange", signature = (startcol, endcol=None))]
    fn col_range(&self, startcol: Counts, endcol: Option<Counts>) -> Result<Self> {
        indexing::range(&self.require_array()?, 1, startcol, endcol).map(Self::from)
    }

    #[pyo3(signature = (*args, **kwargs))]
    fn reshape(&self, args: &Positional<'_>, kwargs: Option<&Keywords<'_>>) -> Result<Self> {
        let (array, arguments) =
            (self.require_array()?, Arguments::bind(&["shape", "cn rows?"], args, kwargs)?);
        if let Some(shape) = arguments.object("shape") {
            return indexing::reshaped(&array, &extract::<List<Int>>(&shape, "a shape")?.0)
                .map(Self::from);
        }
        let (Count(channels), Count(rows)) =
            (arguments.required("cn")?, arguments.get("rows")?.unwrap_or(Count(0)));
        indexing::regrouped(&array, channels, rows).map(Self::from)
    }

    #[pyo3(name = "adjustROI")]
    fn adjust_roi(
        slf: Bound<'_, Self>,
        dtop: Int,
        dbottom: Int,
        dleft: Int,
        dright: Int,
    ) -> Result<Bound<'_, Self>> {
        let adjusted =
            indexing::adjusted(&slf.get().require_array()?, [[dtop, dbottom], [dleft, dright]])?;
        slf.get().replace(Some(adjusted));
        Ok(slf)
    }

    #[pyo3(name = "locateROI")]
    fn locate_roi(&self) -> Result<((usize, usize), (usize, usize))> {
        let array = self.require_array()?;
        let (parent, [y, x]) = array.locate();
        Ok(((parent.form().size().width, parent.form().size().height), (x, y)))
    }

    // Description

    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.form().shape())
    }

    #[getter]
    fn strides<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.layout().strides())
    }

    #[getter]
    fn dtype<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArrayDescr>> {
        PyArrayDescr::new(py, dtype_name(self.form().depth()))
    }

    #[getter]
    fn device(&self) -> Option<String> {
        self.array().map(|array| array.device().id().to_string())
    }

    #[getter]
    fn step(&self) -> usize {
        let layout = self.layout();
        layout
            .pitch()
            .unwrap_or_else(|| layout.strides()[layout.form.grid().len().saturating_sub(2)])
    }

    fn step1(&self) -> usize {
        self.step() / self.element_bytes()
    }

    fn size(&self) -> (usize, usize) {
        let size = self.form().size();
        (size.width, size.height)
    }

    fn r#type(&self) -> usize {
        Type::code_of(&self.form())
    }

    fn depth(&self) -> usize {
        depth_code(self.form().depth())
    }

    fn channels(&self) -> usize {
        self.form().channels()
    }

    #[pyo3(name = "elemSize")]
    fn pixel_bytes(&self) -> usize {
        self.form().pixel().bytes()
    }

    #[pyo3(name = "elemSize1")]
    fn element_bytes(&self) -> usize {
        self.form().depth().bytes()
    }

    fn empty(&self) -> bool {
        self.form().len() == 0
    }

    #[pyo3(name = "isContinuous")]
    fn is_continuous(&self) -> bool {
        self.layout().is_packed()
    }

    #[pyo3(name = "cudaPtr")]
    fn address(&self) -> usize {
        self.array().map_or(0, |array| array.as_ptr().expose_provenance())
    }

    fn __repr__(&self) -> String {
        let Some(array) = self.array() else { return "GpuMat()".into() };
        let (shape, dtype) = (Shape(array.form().shape()), dtype_name(array.depth()));
        format!("GpuMat(shape={shape}, dtype={dtype}, device='{}')", array.device().id())
    }

    // Exchange

    /// A pickle holds a NumPy array, and nothing else.
    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> Result<(Bound<'py, PyType>, Bound<'py, PyTuple>)> {
        let pixels = self.array().map(|array| work::download(py, array, None, OnStream::default()));
        Ok((py.get_type::<Self>(), PyTuple::new(py, pixels.transpose()?)?))
    }

    #[pyo3(signature = (*_args, **_kwargs))]
    fn __array__(&self, _args: &Positional<'_>, _kwargs: Option<&Keywords<'_>>) -> Result<()> {
        Err(Error::of_type("a GpuMat does not become a NumPy array by itself; call its download()"))
    }

    fn __dlpack_device__(&self, py: Python<'_>) -> Result<(u32, i32)> {
        let device =
            self.array().map_or_else(|| current::device(py), |array| Ok(array.device().id()))?;
        Ok(dlpack::describe(device).into())
    }

    #[pyo3(signature = (*, stream=None, max_version=None, dl_device=None, copy=None))]
    fn __dlpack__(
        &self,
        py: Python<'_>,
        stream: Option<&Object<'_>>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(u32, i32)>,
        copy: Option<bool>,
    ) -> Result<Py<PyAny>> {
        let mut array = self.require_array()?;
        let is_for_the_host = dl_device == Some(dlpack::describe(DeviceId::Cpu).into());
        if is_for_the_host && array.device().id() != DeviceId::Cpu && copy != Some(false) {
            array = work::download(py, array, None, OnStream::default())?.extract::<Input>()?.array;
        } else if copy == Some(true) {
            array = work::copy(py, array)?.extract::<Input>()?.array;
        }
        dlpack::export(py, &array, &ExportRequest::parse(stream, max_version, dl_device, None)?)
    }

    #[getter(__cuda_array_interface__)]
    fn cuda_array_interface<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyDict>> {
        let Some(array) = self.array().filter(|array| array.device().id() != DeviceId::Cpu) else {
            return Err(PyAttributeError::new_err(
                "only a GpuMat on a GPU has __cuda_array_interface__",
            )
            .into());
        };
        self.hold(array.block());
        cuda_array::export(py, &array)
    }
}
