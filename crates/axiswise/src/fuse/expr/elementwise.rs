//! Elementwise operations, casts and operators on expressions.

use super::node::{Node, Shape};
use super::{Expr, dim::broadcast};
use crate::elementwise::{call::refused, convert::find_cast, operators::binary_operators};
use crate::fuse::operation::{Class, Operation};
use crate::{Binary, Complex, Conversion, DType, Error, Op, Unary};
use smallvec::SmallVec;
use std::{ops, sync::Arc};

macro_rules! unary_methods {
    ($($(#[$doc:meta])* $op:ident $name:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name(&self) -> Self {
            Expr::map(Op::Unary(Unary::$op), &[self])
        }
    )*};
}

macro_rules! binary_methods {
    ($($(#[$doc:meta])* $op:ident $name:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// Here a is `self`.
        pub fn $name(&self, b: impl Into<Expr<'a>>) -> Self {
            Expr::map(Op::Binary(Binary::$op), &[self, &b.into()])
        }
    )*};
}

impl<'a> Expr<'a> {
    axiswise_map::unary_operations!(unary_methods);
    axiswise_map::binary_operations!(binary_methods);

    /// An elementwise operation that is chosen at run time.
    pub fn map(op: Op, operands: &[&Expr<'a>]) -> Self {
        Expr::build(|| {
            if operands.len() != op.arity() {
                let expected = format!("{} for {}", op.arity(), op.name());
                return Err(Error::argument("the number of operands", operands.len(), expected));
            }
            let (mut nodes, mut arguments) = (SmallVec::<[_; 3]>::new(), SmallVec::<[_; 3]>::new());
            let (mut shape, mut class) = (Shape::default(), Class::Weak);
            for operand in operands {
                let node = operand.node()?;
                shape = broadcast(op.name(), &shape, &node.shape)?;
                class = class.max(node.class);
                nodes.push(node);
                arguments.push(node.argument());
            }
            let dtype = op.prepare(&arguments).map_err(|refusal| refused(op, refusal))?.step.result;
            Ok(Arc::new(Node::new(Operation::Map(op), &nodes, shape, dtype, class)))
        })
    }

    /// Takes `a` where `self` is non-zero, and `b` elsewhere.
    pub fn where_(&self, a: impl Into<Expr<'a>>, b: impl Into<Expr<'a>>) -> Self {
        Expr::map(Op::Select, &[self, &a.into(), &b.into()])
    }

    /// Limits the elements to a range.
    pub fn clip(&self, low: impl Into<Expr<'a>>, high: impl Into<Expr<'a>>) -> Self {
        self.clip_open(Some(low.into()), Some(high.into()))
    }

    /// As [`clip`](Self::clip), with bounds that may be left open.
    pub fn clip_open(&self, low: Option<Expr<'a>>, high: Option<Expr<'a>>) -> Self {
        let open = || Node::number(Operation::Absent, &[], DType::Bool).into();
        Expr::map(Op::Clip, &[self, &low.unwrap_or_else(open), &high.unwrap_or_else(open)])
    }

    /// Converts to another dtype. This rounds to a narrow float, which other steps only do on the
    /// way out. A number that is converted promotes like a tensor. Any order is ignored.
    pub fn astype(&self, to: impl Into<Conversion>) -> Self {
        let Conversion { dtype, saturate, .. } = to.into();
        self.then(|x| {
            find_cast("astype", x.dtype, dtype, saturate)?;
            let (cast, class) = (Operation::Cast { saturate }, x.class.max(Class::Typed));
            Ok(Arc::new(Node::new(cast, &[x], x.shape.clone(), dtype, class)))
        })
    }

    fn is_inexact(&self) -> bool {
        self.dtype().is_ok_and(DType::is_inexact)
    }
}

macro_rules! lazy {
    (([$a:lifetime $($generics:tt)*] $left:ty, $right:ty) $trait:ident $method:ident $op:expr) => {
        impl<$a $($generics)*> ops::$trait<$right> for $left {
            type Output = Expr<$a>;

            fn $method(self, other: $right) -> Expr<$a> {
                let (a, b): (Expr<$a>, Expr<$a>) = (self.into(), other.into());
                Expr::map(Op::Binary(($op)(a.is_inexact() || b.is_inexact())), &[&a, &b])
            }
        }
    };
}

macro_rules! operators {
    ($a:lifetime: $($expr:ty),*) => {$(
        binary_operators!(lazy([$a, T: Into<Expr<$a>>] $expr, T));
        // Only one integer and one float type, so that a literal needs no suffix.
        binary_operators!(lazy([$a] i64, $expr));
        binary_operators!(lazy([$a] f64, $expr));
        binary_operators!(lazy([$a] Complex<f64>, $expr));

        impl<$a> ops::Neg for $expr {
            type Output = Expr<$a>;

            fn neg(self) -> Expr<$a> {
                self.negative()
            }
        }

        impl<$a> ops::Not for $expr {
            type Output = Expr<$a>;

            fn not(self) -> Expr<$a> {
                self.bitwise_invert()
            }
        }
    )*};
}

operators!('a: Expr<'a>, &Expr<'a>);
