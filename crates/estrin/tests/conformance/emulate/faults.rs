//! Faults of the emulators themselves, which code from other compilers shows too.
//!
//! qemu 7.2 takes a gather's index register 4 for "no index", as in a scalar address, and so loads
//! the table's first entry into every lane. Generated code that has such a gather is not run there;
//! `jit-v3` runs the same kernels on hardware.
//!
//! Debian 12 has Bochs 2.7; `scripts/with-bochs-3 COMMAND` runs a command with 3.0.
//!
//! | Fault of Bochs | In | Effect here |
//! | --- | --- | --- |
//! | `vcvtps2ph` rounds ties away from zero | 2.7 | Random programs with `f16` are not run |
//! | The f64 FMA gives 0 for some deep cancellations, such as `fma(0x1.7034c24d2b13ap+0, 0x1.cfb872a7f2f44p+3, -0x1.4d7c5b1f2360ep+4)` | 2.7 | At rare inputs, f64 `sin`, `cos`, `tan`, `pow` and several complex functions miss their bounds, even as AVX2 code that holds them on hardware. Measure accuracy on 3.0 |
//! | `vgetmantpd` and `vgetmantsd` are wrong for subnormals | 2.7 | Generated code that has one is not run: the logarithms and powers of f64 |
//! | `vcvttpd2uqq` is wrong from 2^63 up | 2.7 at least | None: we do not emit it |
//! | `vrsqrt14` gives 1 for 2, and errs alike at every odd power of two | both | None: `rsqrt` takes its slow path if the estimate is poor, and `rough_rsqrt` sets the operand's last bit, so that it is no power of two |

use std::process::Command;
use std::sync::LazyLock;

use super::Emulator;
use crate::subject::Subject;

/// Its banner gives the version. Under `scripts/with-bochs-3` it prints no list of options.
pub(super) static IS_BOCHS_3: LazyLock<bool> = LazyLock::new(|| {
    let help = Command::new("bochs-bin").arg("--help").output();
    help.is_ok_and(|help| String::from_utf8_lossy(&help.stdout).contains("Emulator 3."))
});

impl Emulator {
    /// The fault, if any, for which it cannot judge a generated subject. `assembly` lists its code.
    pub fn fault(&self, subject: &Subject, assembly: impl Fn() -> String) -> Option<&'static str> {
        let gathers_by_4 = |line: &str| {
            line.contains("vgather") && ["mm4,4)", "mm4,8)"].iter().any(|it| line.contains(it))
        };
        let takes_mantissas = || {
            subject.text.contains("f64")
                && assembly()
                    .lines()
                    .any(|it| it.contains("vgetmantpd") || it.contains("vgetmantsd"))
        };
        match self {
            Emulator::Bochs if !*IS_BOCHS_3 && subject.text.contains(" f16") => {
                Some("Bochs 2.7 misrounds ties to f16; use scripts/with-bochs-3")
            }
            Emulator::Bochs if !*IS_BOCHS_3 && takes_mantissas() => {
                Some("Bochs 2.7 has a wrong mantissa for a subnormal f64; use scripts/with-bochs-3")
            }
            Emulator::Qemu(_, "Haswell") if assembly().lines().any(gathers_by_4) => {
                Some("qemu 7.2 ignores a gather's indices in ymm4")
            }
            _ => None,
        }
    }
}
