//! The kernel's behaviour, seen through `decide` and `evolve` alone.
#![cfg(test)]

mod diagnostics;
mod fuzz;
mod limits;
mod model;
mod properties;
mod proposals;
mod rules;
mod stage;
mod surfaces;
mod tools;
