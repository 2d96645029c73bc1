//! Gives the values of a chain their locals, and fits its links to the way that operands lie.

use crate::{Action, Kernels, Link, Place, Target, halved::Shortcut, join::joined};
use axiswise_simd::Isa;
use axiswise_span::{Input, Spacing};

/// The most values that may wait in locals at once, before links are joined.
pub const LOCALS: usize = 8;
/// A join makes values wait longer. A chain that would need more locals stays as it is.
pub(crate) const MOST_LOCALS: usize = 2 * LOCALS + 1;
/// The most operands whose elements a chain can read where they are not adjacent.
pub const MOST_SPACED: usize = 4;

/// Links that are ready to run.
#[derive(Clone)]
pub struct Links {
    /// In order.
    pub links: Vec<Link>,
    /// How many locals they have.
    pub locals: usize,
    shortcut: Option<Shortcut>,
}

impl Links {
    /// In `links`, each local has a number of its own below `values`, and is written once.
    pub fn new(links: &[Link], values: usize) -> Links {
        let joined = joined(links, values);
        let short = Links { shortcut: Shortcut::of(&joined), ..Links::with_homes(joined, values) };
        if short.locals <= MOST_LOCALS { short } else { Links::with_homes(links.to_vec(), values) }
    }

    /// Other kernels, and one link without locals that does the same on them, if it can take these
    /// operands. It `is_down` if it has folds whose lanes are columns.
    ///
    /// # Safety
    /// The table has each operand that the links name.
    #[inline(always)]
    pub unsafe fn shortcut(
        &self,
        isa: Isa,
        operands: *const Input,
        is_down: bool,
    ) -> Option<(&'static Kernels, &[Link])> {
        let Shortcut { kernels, link: links @ [link] } = self.shortcut.as_ref()?;
        // SAFETY: the caller's promise.
        let splats = link.marks(|input| unsafe { (*operands.add(input.index() as usize)).splat });
        let are_constants = splats == link.marks(|input| matches!(input, Place::Constant(_)));
        let loops = &kernels.loops[link.action as usize];
        (are_constants && loops.takes(isa, is_down, splats)).then_some((kernels, links))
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
        Links { links, locals: locals as usize, shortcut: None }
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
            let Links { links, locals, .. } = fitted.get_or_insert_with(|| {
                let mut links = Vec::with_capacity(self.links.len() + spacings.len());
                links.extend_from_slice(&self.links);
                Links { links, locals: self.locals, shortcut: None }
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
