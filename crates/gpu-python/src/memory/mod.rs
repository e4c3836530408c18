//! Memory that any number of Python objects share. Python has no borrow checker, so `claims` keeps
//! its threads apart by address.

pub(crate) mod array;
pub(crate) mod block;
pub(crate) mod claims;
pub(crate) mod copy;
pub(crate) mod form;
pub(crate) mod kept;
pub(crate) mod layout;
pub(crate) mod views;
