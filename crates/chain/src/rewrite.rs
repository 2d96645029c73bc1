//! Fits links to the way that their operands lie.

use crate::{Action::*, LOCALS, Link, Place};
use axiswise_span::Spacing;

/// The most operands whose elements a chain can read where they are not adjacent.
pub const MOST_SPACED: usize = 4;

/// Links that do what the unpaired `links` do, on operands with these spacings.
pub fn spaced(links: &[Link], spacings: &[(u32, Spacing)]) -> Vec<Link> {
    assert!(spacings.len() <= MOST_SPACED);
    let (mut head, mut body) =
        (Vec::with_capacity(links.len() + 2 * spacings.len()), links.to_vec());
    for (&(operand, spacing), spare) in spacings.iter().zip(LOCALS as u32..) {
        let (place, local) = (Place::Operand(operand), Place::Local(spare));
        let uses = links.iter().filter(|link| link.place == place).count();
        let (load, mut sets_aside) = (Link { spacing, ..Link::new(LoadSpaced, place) }, false);
        for link in body.iter_mut().filter(|link| link.place == place) {
            match link.action {
                LoadF16 | LoadBF16 => link.spacing = spacing,
                Load if uses == 1 => *link = load,
                _ => (link.place, sets_aside) = (local, true),
            }
        }
        if sets_aside {
            // The first operand is likely to be needed first, so it is loaded last.
            head.splice(..0, [load, Link::new(Store, local)]);
        }
    }
    head.append(&mut body);
    head
}

/// Joins common pairs and triples of links. Their loads and their arithmetic then overlap.
pub fn paired(links: &[Link], is_splat: impl Fn(u32) -> bool) -> Vec<Link> {
    let mut joined: Vec<Link> = Vec::with_capacity(links.len());
    for (index, &link) in links.iter().enumerate() {
        let Link { action, place, .. } = link;
        let (replaced, with) = match (&joined[..], action) {
            (
                &[.., Link { action: Load, place: Place::Operand(first), .. }],
                Subtract | Multiply,
            ) if !is_splat(first) => {
                let action = if action == Subtract { Difference } else { Product };
                (1, Link { action, first, ..link })
            }
            (&[.., Link { action: Round, .. }], StoreI8)
                if links.get(index + 1).is_none_or(|next| next.action != StoreI8) =>
            {
                (1, Link { action: RoundToI8, ..link })
            }
            (&[.., last], Load) if last == Link::new(Store, place) => (1, last),
            (&[.., last], Square | Abs) => match (last.action, action) {
                (Load, Square) => (1, Link { action: LoadSquare, ..last }),
                (Load, Abs) => (1, Link { action: LoadAbs, ..last }),
                (Difference, Square) => (1, Link { action: SquaredDifference, ..last }),
                (Difference, Abs) => (1, Link { action: AbsDifference, ..last }),
                _ => (0, link),
            },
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
    links.iter().find(|link| link.place == local).is_some_and(|link| link.action != Store)
}
