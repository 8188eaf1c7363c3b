//! A request as its test's name has it: the method and the route, and nothing that varies by visitor.

use asis_observation::{Observation, describe};

/// Such as `GET /orders/id/edit tab`. Anything but a web request is described as usual.
pub fn of(request: &Observation) -> String {
    let call = describe::call(request);
    match call.split_once(" /").filter(|_| request.is_web_request()) {
        Some((method, address)) => format!("{method} {}", route(address, request.is_sealed())),
        None => call,
    }
}

/// In the title of a sealed request, every word that the code does not have is `*` already.
fn route(address: &str, is_screened: bool) -> String {
    let is_word = |text: &&str| {
        !text.contains(['*', '%', '@', '…']) && !text.starts_with(|it: char| it.is_ascii_digit())
    };
    let (path, query) = address.split_once('?').unwrap_or((address, ""));
    let path = if path.is_empty() { "root" } else { path };
    let mut words = Vec::from_iter(path.split('/').map(|it| if is_word(&it) { it } else { "id" }));
    for (name, value) in query.split('&').map(|it| it.split_once('=').unwrap_or((it, ""))) {
        // A front controller has its route in the query, as in `?do=edit`.
        words.extend([name].into_iter().chain(is_screened.then_some(value)).filter(is_word));
    }
    words.retain(|it| !it.is_empty());
    words.join(" ")
}

#[cfg(test)]
mod tests {
    use super::route;

    #[test]
    fn a_route_has_no_numbers_and_no_values_that_were_not_screened() {
        assert_eq!(route("", true), "root");
        assert_eq!(route("v2/orders/17/****/edit", true), "v2 orders id id edit");
        assert_eq!(route("doku.php?do=edit&page=3&q=***", true), "doku.php do edit page q");
        assert_eq!(route("users/ann%40example.org?name=ann", false), "users id name");
    }
}
