//! Gives the values of a chain their locals, and fits its links to the way that operands lie.

use crate::{Action, Link, Place, Target, join::joined};
use axiswise_span::Spacing;

/// The most values that may wait in locals at once, before links are joined.
pub const LOCALS: usize = 8;
/// A join makes values wait longer. A chain that would need more locals stays as it is.
pub(crate) const MOST_LOCALS: usize = 2 * LOCALS + 1;
/// The most operands whose elements a chain can read where they are not adjacent.
pub const MOST_SPACED: usize = 4;

/// Links that are ready to run.
#[derive(Clone, Debug)]
pub struct Links {
    /// In order.
    pub links: Vec<Link>,
    /// How many locals they have.
    pub locals: usize,
}

impl Links {
    /// In `links`, each local has a number of its own below `values`, and is written once.
    pub fn new(links: &[Link], values: usize) -> Links {
        let short = Links::with_homes(joined(links, values), values);
        if short.locals <= MOST_LOCALS { short } else { Links::with_homes(links.to_vec(), values) }
    }

    /// Lets values share a local where their lives do not overlap.
    fn with_homes(mut links: Vec<Link>, values: usize) -> Links {
        let mut last_uses = vec![0; values];
        for (index, link) in links.iter().enumerate() {
            for &input in link.inputs() {
                if let Place::Local(value) = input {
                    last_uses[value as usize] = index;
                }
            }
        }
        let (mut homes, mut free, mut locals) = (vec![0; values], Vec::new(), 0);
        for (index, link) in links.iter_mut().enumerate() {
            // It is never the local of an input, so that a store may run past the end of its row.
            if let Target::Local(value) = &mut link.target {
                let home = free.pop().unwrap_or(locals);
                locals = locals.max(home + 1);
                homes[std::mem::replace(value, home) as usize] = home;
            }
            for input in link.inputs_mut() {
                let Place::Local(value) = *input else { continue };
                let home = homes[value as usize];
                if last_uses[value as usize] == index && !free.contains(&home) {
                    free.push(home);
                }
                *input = Place::Local(home);
            }
        }
        Links { links, locals: locals as usize }
    }

    /// Whether a link reads this operand.
    pub fn reads(&self, operand: u32) -> bool {
        self.links.iter().any(|link| link.inputs().contains(&Place::Operand(operand)))
    }

    /// Links that do the same on operands with these spacings, unless they read none of those.
    pub fn spaced(&self, spacings: &[(u32, Spacing)]) -> Option<Links> {
        assert!(spacings.len() <= MOST_SPACED);
        let mut fitted = None::<Links>;
        for &(operand, spacing) in spacings.iter().filter(|&&(operand, _)| self.reads(operand)) {
            let place = Place::Operand(operand);
            let Links { links, locals } = fitted.get_or_insert_with(|| {
                let mut links = Vec::with_capacity(self.links.len() + spacings.len());
                links.extend_from_slice(&self.links);
                Links { links, locals: self.locals }
            });
            let (spare, mut sets_aside) = (*locals as u32, false);
            for link in links.iter_mut().filter(|link| link.inputs().contains(&place)) {
                if let Some(load) = link.action.spaced(spacing) {
                    link.action = load;
                    continue;
                }
                for input in link.inputs_mut().iter_mut().filter(|input| **input == place) {
                    (*input, sets_aside) = (Place::Local(spare), true);
                }
            }
            if let Some(load) = Action::Load.spaced(spacing).filter(|_| sets_aside) {
                links.insert(0, Link::new(load, [place], Target::Local(spare)));
                *locals += 1;
            }
        }
        fitted
    }
}
