//! The gamma function, its derivatives and ratios, and the incomplete gamma and beta functions.
//! Both tiers are alike.
//!
//! Most of these are exponentials of long sums of logarithms. An error in such a sum is a relative
//! error in the result, so the sums are double words.

mod beta;
mod betainc;
mod deviance;
mod digamma;
mod gammainc;
mod gammaln;
mod logarithm;
mod poch;
mod ratio;
mod slopes;
mod stdtr;
mod sums;
mod tgamma;
mod trigamma;
mod uniform;

mod constants {
    include!("generated/gamma.rs");
}

use crate::Family;
use crate::steps::*;

pub(crate) const FAMILY: Family = Family {
    title: "gamma and beta",
    specs: &[
        &tgamma::GAMMA,
        &gammaln::GAMMALN,
        &tgamma::RGAMMA,
        &digamma::DIGAMMA,
        &trigamma::TRIGAMMA,
        &poch::POCH,
        &beta::BETA,
        &beta::BETALN,
        &gammainc::GAMMAINC,
        &gammainc::GAMMAINCC,
        &betainc::BETAINC,
        &stdtr::STDTR,
    ],
};

const BOUND: PerTier<f64> = PerTier { precise: 3.5, fast: 3.5 };

/// For an incomplete function, which is a sum of many terms.
const INCOMPLETE_BOUND: PerTier<f64> = PerTier { precise: 32.0, fast: 32.0 };

/// The least positive f64, where a domain begins that leaves out zero.
const ABOVE_ZERO: f64 = f64::from_bits(1);

fn nearest(x: Expr) -> Expr {
    x.unary(Opcode::RoundEven)
}
