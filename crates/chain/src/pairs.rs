//! Joins common pairs and triples of links. Their loads and their arithmetic then overlap.

use crate::{Action::*, Link, Place};

/// Links that do what `links` do, if no operand that becomes a `first` is a splat.
pub fn paired(links: &[Link]) -> Vec<Link> {
    let mut joined: Vec<Link> = Vec::with_capacity(links.len());
    for (index, &link) in links.iter().enumerate() {
        let Link { action, place, .. } = link;
        let two = |action, first| Link { action, place, first };
        let (replaced, with) = match (&joined[..], action) {
            (&[.., Link { action: Load, place: Place::Operand(first), .. }], Subtract) => {
                (1, two(Difference, first))
            }
            (&[.., Link { action: Load, place: Place::Operand(first), .. }], Multiply) => {
                (1, two(Product, first))
            }
            (&[.., load @ Link { action: Load, place: Place::Operand(first), .. }], Square) => {
                (1, Link { action: Product, first, ..load })
            }
            (&[.., load @ Link { action: Load, .. }], Abs) => (1, Link { action: LoadAbs, ..load }),
            (&[.., last @ Link { action: Difference, .. }], Square) => {
                (1, Link { action: SquaredDifference, ..last })
            }
            (&[.., last @ Link { action: Difference, .. }], Abs) => {
                (1, Link { action: AbsDifference, ..last })
            }
            (&[.., Link { action: Store, place: local @ Place::Local(_), .. }, product], Add)
                if product.action == Product
                    && place == local
                    && product.place != local
                    && !is_read(local, &links[index + 1..]) =>
            {
                (2, Link { action: AddProduct, ..product })
            }
            _ => (0, link),
        };
        joined.truncate(joined.len() - replaced);
        joined.push(with);
    }
    joined
}

/// Whether `links` read `local` before they store to it.
fn is_read(local: Place, links: &[Link]) -> bool {
    let is_unary =
        |link: &Link| matches!(link.action, Square | Abs | Negative | Sqrt | Round | Exp | Tanh);
    let next = links.iter().find(|link| link.place == local && !is_unary(link));
    next.is_some_and(|link| link.action != Store)
}
