//! The complex functions are correctly rounded in each part, and have Annex G's special values.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, FRAC_PI_6, PI};

use estrin_ir::Opcode::{self, *};
use estrin_ir::{Float, Type};

use crate::{INF, NAN, is_same, on_floats};

fn assert_complex(rows: &[(Opcode, &[f64], [f64; 2])]) {
    for &(opcode, operands, want) in rows {
        let got = on_floats(opcode, Type::Complex(Float::F64), operands);
        let agrees = is_same(got[0], want[0]) && is_same(got[1], want[1]);
        assert!(agrees, "{opcode:?} {operands:?}: {got:?}, not {want:?}");
    }
}

/// The values are mpmath's, at 5,000 bits.
#[test]
fn parts_are_right_where_formulas_overflow_or_cancel() {
    assert_complex(&[
        (ComplexSqrt, &[-1e+308, 1e+308], [4.5508986056222734e+153, 1.09868411346781e+154]),
        (ComplexSqrt, &[-4.0, 1e-300], [2.5e-301, 2.0]),
        (ComplexRsqrt, &[-3.0, 0.5], [0.047295085825010685, -0.5714552908736776]),
        (ComplexExp, &[710.0, 1.0], [1.2070325234545281e+308, INF]),
        (ComplexExp, &[-2.0, 1e+22], [0.07080942117503465, -0.11533284337772452]),
        (ComplexWofz, &[0.3, 0.7], [0.5038956929702956, 0.11382144185780241]),
        (ComplexWofz, &[-6.0, 1e-20], [2.319524467777623e-16, -0.09539620896911076]),
        (ComplexWofz, &[12.0, 0.0], [2.8946403116483003e-63, 0.047180778707018846]),
        (ComplexWofz, &[30.0, 5.0], [0.003054452620392765, 0.018306873143477467]),
        (ComplexWofz, &[2.0, -1.5], [0.18328971531931704, 0.07326087679608079]),
        (ComplexWofz, &[1000.0, -1000.25], [-2.9106545124996574e+217, 6.764779745014661e+216]),
        (ComplexExpm1, &[5e-21, 1e-10], [-6.385639492172629e-37, 1e-10]),
        (ComplexExpm1, &[2.0, -3.0], [-8.315110094901103, -1.0427436562359045]),
        (ComplexLog, &[0.6, 0.8], [2.2204460492503132e-17, 0.9272952180016123]),
        (ComplexLog, &[1e-320, -1e-320], [-736.4806673006939, -FRAC_PI_4]),
        (ComplexLog1p, &[-5e-21, 1e-10], [6.385681158839296e-37, 1e-10]),
        (ComplexLog1p, &[-2.0, 1e-09], [5e-19, PI - 1e-9]),
        (ComplexSin, &[1.5, -2.5], [6.116928012369312, -0.42797453450615125]),
        (ComplexCos, &[1e-200, 700.0], [5.0711602736750225e+303, -5.071160273675023e+103]),
        (ComplexTan, &[1.5, 1e-30], [14.101419947171719, 1.9985004452649248e-28]),
        (ComplexTanh, &[-300.0, 1.0], [-1.0, 4.819997531428952e-261]),
        (ComplexExp2, &[0.5, 1e300], [1.2153954487525864, -0.7230587134883993]),
        (ComplexAsin, &[1.0, 1e-300], [FRAC_PI_2, 1e-150]),
        (ComplexAsin, &[1e308, -1e308], [FRAC_PI_4, -710.235929413006]),
        (ComplexAcos, &[-3.0, 1e-200], [PI, -1.762747174039086]),
        (ComplexAtan, &[0.6, 0.8], [FRAC_PI_4, 0.5493061443340549]),
        (ComplexAsinh, &[1e-30, 0.5], [1.1547005383792516e-30, FRAC_PI_6]),
        (ComplexAcosh, &[0.6, 0.8], [0.8047189562170503, 1.1071487177940906]),
        (ComplexAtanh, &[1.0, 1e-300], [345.73433753938684, FRAC_PI_4]),
        (ComplexAtanh, &[-1e150, 1e151], [-9.900990099009901e-153, FRAC_PI_2]),
        (ComplexSign, &[3e+300, -4e+300], [0.6, -0.8]),
        (ComplexDiv, &[1e+308, 1e-308, 1e+200, 1e-200], [1e+108, -1e-292]),
        (ComplexPow, &[1.5, -0.5, 0.3, 2.0], [1.49002751061402, 1.5961325935459934]),
        (ComplexAtan2, &[0.5, 1.5, -2.0, 0.25], [2.804222182478017, -0.928393016676077]),
    ]);
}

#[test]
fn branch_cuts_follow_the_sign_of_zero() {
    assert_complex(&[
        (ComplexSqrt, &[-9.0, 0.0], [0.0, 3.0]),
        (ComplexSqrt, &[-9.0, -0.0], [0.0, -3.0]),
        (ComplexLog, &[-1.0, -0.0], [0.0, -PI]),
        (ComplexLog, &[-0.0, 0.0], [-INF, PI]),
        (ComplexLog, &[0.0, 1.0], [0.0, FRAC_PI_2]),
        (ComplexAsin, &[-3.0, -0.0], [-FRAC_PI_2, -1.762747174039086]),
        (ComplexAcos, &[3.0, 0.0], [0.0, -1.762747174039086]),
        (ComplexAcosh, &[-3.0, -0.0], [1.762747174039086, -PI]),
        (ComplexAsinh, &[-0.0, 3.0], [-1.762747174039086, FRAC_PI_2]),
        (ComplexAtanh, &[2.0, -0.0], [0.5493061443340549, -FRAC_PI_2]),
        (ComplexAtan, &[-0.0, 1.0], [-0.0, INF]),
        (ComplexPow, &[-4.0, -0.0, 0.5, 0.0], [0.0, -2.0]),
        (ComplexPow, &[0.0, 1.0, 2.0, 0.0], [-1.0, 0.0]),
    ]);
}

#[test]
fn infinities_and_nans_are_annex_gs() {
    assert_complex(&[
        (ComplexSqrt, &[NAN, -INF], [INF, -INF]),
        (ComplexSqrt, &[-INF, 1.0], [0.0, INF]),
        (ComplexSqrt, &[INF, NAN], [INF, NAN]),
        (ComplexExp, &[INF, 0.0], [INF, 0.0]),
        (ComplexExp, &[-INF, 2.0], [-0.0, 0.0]),
        (ComplexExp, &[NAN, -0.0], [NAN, -0.0]),
        (ComplexExp, &[INF, INF], [INF, NAN]),
        (ComplexLog, &[INF, INF], [INF, FRAC_PI_4]),
        (ComplexLog, &[NAN, -INF], [INF, NAN]),
        (ComplexSin, &[0.0, INF], [0.0, INF]),
        (ComplexCos, &[0.0, INF], [INF, -0.0]),
        (ComplexTanh, &[-INF, 2.0], [-1.0, -0.0]),
        (ComplexTanh, &[0.0, INF], [0.0, NAN]),
        (ComplexAcos, &[-0.0, NAN], [FRAC_PI_2, NAN]),
        (ComplexAcos, &[NAN, INF], [NAN, -INF]),
        (ComplexAcosh, &[-INF, -1.0], [INF, -PI]),
        (ComplexAsinh, &[INF, INF], [INF, FRAC_PI_4]),
        (ComplexAsinh, &[NAN, -0.0], [NAN, -0.0]),
        (ComplexAtanh, &[-0.0, NAN], [-0.0, NAN]),
        (ComplexAtanh, &[NAN, -INF], [0.0, -FRAC_PI_2]),
        (ComplexAtanh, &[INF, NAN], [0.0, NAN]),
        (ComplexDiv, &[1.0, -1.0, 0.0, 0.0], [INF, -INF]),
        (ComplexDiv, &[INF, NAN, 1.0, 1.0], [INF, -INF]),
        (ComplexDiv, &[1.0, 1.0, NAN, INF], [0.0, -0.0]),
    ]);
}

#[test]
fn a_product_is_four_rounded_multiplies() {
    let near_one = 1.0 + f64::EPSILON;
    assert_complex(&[
        (
            ComplexMul,
            &[near_one, 1.0, near_one, 1.0 + 2.0 * f64::EPSILON],
            [0.0, 2.0 + 4.0 * f64::EPSILON],
        ),
        (ComplexMul, &[INF, INF, 1.0, 0.0], [NAN, NAN]),
    ]);
}
