//! The OpenCL C front end agrees with real compilers.
