//! What every table of operations offers: a list, names, descriptions and parsing.

/// Defines an enum of operations. Each row gives the documentation, the variant and its name.
macro_rules! named_operations {
    ($(#[$doc:meta])* $table:ident, $what:literal;
        $($(#[doc = $text:literal])+ $variant:ident $name:ident;)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $table {
            $($(#[doc = $text])+ $variant,)*
        }

        impl $table {
            /// All of them. New ones join at the end.
            pub const ALL: &[$table] = &[$($table::$variant),*];

            /// The name of its method.
            #[inline]
            pub const fn name(self) -> &'static str {
                match self { $($table::$variant => stringify!($name),)* }
            }

            /// A sentence on what it computes.
            pub const fn description(self) -> &'static str {
                match self { $($table::$variant => concat!($($text),+).trim_ascii(),)* }
            }
        }

        impl std::fmt::Display for $table {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }

        impl std::str::FromStr for $table {
            type Err = $crate::Error;

            fn from_str(name: &str) -> $crate::Result<Self> {
                let found = Self::ALL.iter().copied().find(|op| op.name() == name);
                found.ok_or_else(|| {
                    let names = [$(stringify!($name)),*].join(", ");
                    $crate::Error::argument($what, name, format!("one of {names}"))
                })
            }
        }
    };
}

pub(crate) use named_operations;
