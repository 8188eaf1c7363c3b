//! The project's folders depend on each other in one direction, in each of its languages.

mod c;
mod graph;
mod php;
mod rust;
