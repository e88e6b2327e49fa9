//! The permissions and promises that an op carries.

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        const REASSOC = 1;
        const NNAN = 1 << 1;
        const NINF = 1 << 2;
        const NSZ = 1 << 3;
        const ARCP = 1 << 4;
        const CONTRACT = 1 << 5;
        const AFN = 1 << 6;
        /// Every fastmath flag.
        const FAST = (1 << 7) - 1;

        const NSW = 1 << 7;
        const NUW = 1 << 8;
        const EXACT = 1 << 9;

        /// A shift's amount is below the width, a division neither overflows nor is by zero, or a
        /// float fits the integer that it is converted to. Otherwise the result may be any value,
        /// and a division may trap. Never printed.
        const IN_RANGE = 1 << 10;
    }
}

impl Flags {
    /// The fastmath flags by their names in MLIR, in the order that it prints them.
    pub const FASTMATH_NAMES: [(&str, Flags); 7] = [
        ("reassoc", Flags::REASSOC),
        ("nnan", Flags::NNAN),
        ("ninf", Flags::NINF),
        ("nsz", Flags::NSZ),
        ("arcp", Flags::ARCP),
        ("contract", Flags::CONTRACT),
        ("afn", Flags::AFN),
    ];

    /// The flags that let a rewrite change how a result is rounded.
    pub const INEXACT: Flags =
        Flags::REASSOC.union(Flags::ARCP).union(Flags::CONTRACT).union(Flags::AFN);

    pub fn from_fastmath_name(name: &str) -> Option<Flags> {
        match name {
            "none" => Some(Flags::empty()),
            "fast" => Some(Flags::FAST),
            _ => Self::FASTMATH_NAMES.iter().find(|row| row.0 == name).map(|row| row.1),
        }
    }
}
