"""Functions of public packages, by name, with realistic arguments. None of their code is here."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import sympy.stats
from numpy.random import Generator


@dataclass
class Case:
    """An argument that is callable draws its value: it takes a generator and a length."""

    load: Callable[[], Callable[..., Any]]
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]

    def draw(self, count: int) -> list[Any]:
        rng = np.random.default_rng(count)
        return [it(rng, count) if callable(it) else it for it in self.arguments]


Draw = Callable[[Generator, int], Any]
CASES: dict[str, Case] = {}
find = pkgutil.resolve_name


def case(path: str, *arguments: Any, **keywords: Any) -> None:
    CASES[path.replace(":", ".")] = Case(partial(find, path), arguments, keywords)


def lambdified(name: str, symbols: str, expression: Callable[..., Any], *arguments: Any) -> None:
    def load() -> Any:
        variables = sympy.symbols(symbols, positive=True, seq=True)
        return sympy.lambdify(variables, expression(*variables))

    CASES[f"sympy.lambdify({name})"] = Case(load, arguments, {})


def real(low: Any, high: Any, *shape: int, dtype: Any = np.float64) -> Draw:
    return lambda rng, count: rng.uniform(low, high, (count, *shape)).astype(dtype)


def whole(low: int, high: int, *shape: int, dtype: Any = np.int64) -> Draw:
    return lambda rng, count: rng.integers(low, high, (count, *shape)).astype(dtype)


def quantity(low: float, high: float, name: str) -> Draw:
    return lambda rng, count: find("metpy.units:units").Quantity(
        rng.uniform(low, high, count), name
    )


signed, positive, chance, unit = real(-5, 5), real(0.01, 8), real(0.001, 0.999), real(0, 1)

# pvlib
sunlight, air, wind, day = real(0, 1100), real(-10, 40), real(0, 12), whole(1, 366)
zenith, azimuth, incidence = real(0, 95), real(60, 300), real(0, 100)
panel = (30.0, 180.0, real(10, 200))
diode = (0.0045, 2.64, 5.11, 8.2e-10, 381.7, 1.065)
case("pvlib.temperature:sapm_cell", sunlight, air, wind, -3.47, -0.0594, 3)
case("pvlib.temperature:pvsyst_cell", sunlight, air, wind)
case("pvlib.temperature:faiman", sunlight, air, wind)
case("pvlib.temperature:ross", sunlight, air, noct=45.0)
case("pvlib.iam:ashrae", incidence)
case("pvlib.iam:physical", incidence)
case("pvlib.iam:martin_ruiz", incidence)
case("pvlib.atmosphere:alt2pres", real(0, 4000))
case("pvlib.atmosphere:get_relative_airmass", zenith)
case("pvlib.atmosphere:gueymard94_pw", air, real(5, 100))
case("pvlib.irradiance:aoi", 30.0, 180.0, zenith, azimuth)
case("pvlib.irradiance:klucher", *panel, real(200, 1000), zenith, azimuth)
case("pvlib.irradiance:haydavies", *panel, real(0, 900), 1367.0, zenith, azimuth)
case("pvlib.irradiance:perez", *panel, real(0, 900), 1367.0, real(0, 85), azimuth, real(1, 10))
case("pvlib.irradiance:erbs", real(0, 1000), zenith, day)
case("pvlib.irradiance:clearness_index", real(0, 1000), zenith, 1367.0)
case("pvlib.pvsystem:pvwatts_dc", sunlight, real(0, 70), 250.0, -0.004)
case("pvlib.pvsystem:calcparams_desoto", real(1, 1100), real(0, 70), *diode)
case("pvlib.inverter:pvwatts", real(0, 6000), 5000.0)
case("pvlib.solarposition:declination_spencer71", day)

# Colour
rgb, lab = real(0, 1, 3), real((0, -80, -80), (100, 80, 80), 3)
case("colour.models:eotf_sRGB", unit)
case("colour.models:eotf_inverse_sRGB", unit)
case("colour.models:oetf_BT709", unit)
case("colour.models:eotf_ST2084", unit)
case("colour.models:oetf_BT2100_HLG", unit)
case("colour.models:log_encoding_ACEScct", unit)
case("colour.models:log_encoding_SLog3", unit)
case("colour.models:log_encoding_ARRILogC3", unit)
case("colour:gamma_function", unit, 2.2)
case("colour.colorimetry:lightness_CIE1976", real(0, 100))
case("colour.colorimetry:luminance_ASTMD1535", real(0, 10))
case("colour.phenomena:rayleigh_optical_depth", real(3.6e-5, 7.8e-5))
case("colour:XYZ_to_Lab", rgb)
case("colour:XYZ_to_Oklab", rgb)
case("colour.difference:delta_E_CIE2000", lab, lab)

# MetPy, which takes quantities with units
warmth, dew_point = quantity(275, 310, "K"), quantity(255, 275, "K")
pressure, speed = quantity(500, 1030, "hPa"), quantity(-20, 20, "m/s")
case("metpy.calc:potential_temperature", pressure, warmth)
case("metpy.calc:saturation_vapor_pressure", warmth)
case("metpy.calc:relative_humidity_from_dewpoint", warmth, dew_point)
case("metpy.calc:equivalent_potential_temperature", pressure, warmth, dew_point)
case("metpy.calc:wind_speed", speed, speed)
case("metpy.calc:wind_direction", speed, speed)
case("metpy.calc:heat_index", quantity(27, 42, "degC"), quantity(20, 95, "percent"))
case("metpy.calc:coriolis_parameter", quantity(-90, 90, "degree"))

# SciPy
logits = real(-8, 8, 10)
case("scipy.stats:norm._pdf", signed)
case("scipy.stats:norm._cdf", signed)
case("scipy.stats:norm._ppf", chance)
case("scipy.stats:norm._logcdf", signed)
case("scipy.stats:lognorm._pdf", positive, 0.7)
case("scipy.stats:gamma._pdf", positive, 2.5)
case("scipy.stats:gamma._cdf", positive, 2.5)
case("scipy.stats:beta._logpdf", chance, 2.0, 3.5)
case("scipy.stats:t._logpdf", signed, 5.0)
case("scipy.stats:t._cdf", signed, 5.0)
case("scipy.stats:expon._cdf", positive)
case("scipy.stats:weibull_min._pdf", positive, 1.8)
case("scipy.stats:weibull_min._ppf", chance, 1.8)
case("scipy.stats:logistic._cdf", signed)
case("scipy.stats:laplace._ppf", chance)
case("scipy.stats:cauchy._pdf", signed)
case("scipy.stats:gumbel_r._pdf", signed)
case("scipy.stats:genextreme._cdf", real(-3, 4), 0.2)
case("scipy.stats:pareto._pdf", real(1, 20), 2.6)
case("scipy.stats:rayleigh._cdf", positive)
case("scipy.stats:vonmises._pdf", real(-3, 3), 2.0)
case("scipy.stats:poisson._logpmf", whole(0, 20), 4.5)
case("scipy.stats:norm.pdf", signed, 0.3, 1.2)
case("scipy.stats:expon.logpdf", positive, 0.0, 2.0)
case("scipy.stats:entropy", lambda rng, count: rng.dirichlet(np.ones(6), count), axis=-1)
case("scipy.stats:gmean", positive)
case("scipy.stats:zscore", signed)
case("scipy.stats:boxcox_llf", 0.4, positive)
case("scipy.signal:gausspulse", real(-0.002, 0.002))
case("scipy.signal:chirp", real(0, 10), 6.0, 10.0, 1.0)
case("scipy.signal:sawtooth", real(0, 30))
case("scipy.constants:convert_temperature", air, "Celsius", "Fahrenheit")
case("scipy.special:softmax", logits, axis=-1)
case("scipy.special:log_softmax", logits, axis=-1)
case("scipy.special:logsumexp", logits, axis=-1)
case("scipy.optimize:rosen", real(-2, 2))
case("scipy.spatial.distance:cosine", signed, signed)
case("scipy.spatial.distance:canberra", signed, signed)
case("scipy.spatial.distance:jensenshannon", chance, chance)

# scikit-image
case("skimage.exposure:adjust_gamma", real(0, 1, 8), 2.2)
case("skimage.exposure:adjust_log", real(0, 1, 8))
case("skimage.exposure:adjust_sigmoid", real(0, 1, 8, dtype=np.float32))
case("skimage.util:invert", whole(0, 256, dtype=np.uint8))
case("skimage.color:rgb2lab", rgb)
case("skimage.color:rgb2hsv", rgb)
case("skimage.color:rgb2gray", rgb)
case("skimage.color:deltaE_ciede2000", lab, lab)
case("skimage.metrics:mean_squared_error", unit, unit)

# scikit-learn
CASES["sklearn._loss.link.LogitLink.link"] = Case(
    lambda: find("sklearn._loss.link:LogitLink")().link, (chance,), {}
)
case("sklearn.ensemble._iforest:_average_path_length", whole(0, 256))
case("sklearn.preprocessing:binarize", real(-5, 5, 8))
case("sklearn.metrics:log_loss", whole(0, 2), chance)
case("sklearn.metrics:mean_poisson_deviance", whole(0, 20, dtype=np.float64), positive)
case("sklearn.neural_network._base:binary_log_loss", whole(0, 2, 1), real(0.01, 0.99, 1))


# SymPy's lambdify, on expressions that SymPy makes
def density(law: str) -> Callable[..., Any]:
    return lambda x, *shape: sympy.stats.density(getattr(sympy.stats, law)("X", *shape))(x)


def oscillator(*symbols: Any) -> Any:
    wave = find("sympy.physics.qho_1d:psi_n")(4, *symbols)
    return wave.subs(find("sympy.physics.quantum.constants:hbar"), 1)


def harmonic(theta: Any, phi: Any) -> Any:
    return sympy.Ynm(3, 2, theta, phi).expand(func=True)


lambdified("hydrogen", "r", lambda r: find("sympy.physics.hydrogen:R_nl")(4, 1, r, 1), real(0, 40))
lambdified("oscillator", "x m w", oscillator, signed, 1.0, 2.0)
lambdified("harmonic", "t p", harmonic, real(0, 3.14), real(0, 6.28))
lambdified("normal", "x m s", density("Normal"), signed, 0.3, 1.2)
lambdified("gamma", "x k t", density("Gamma"), positive, 2.5, 1.2)
lambdified("triangular", "x a b c", density("Triangular"), real(0, 5), 1.0, 4.0, 2.0)
lambdified("sho", "r m", lambda r, m: find("sympy.physics.sho:R_nl")(2, 1, m, r), real(0, 4), 0.5)
lambdified("bspline", "x", lambda x: sympy.bspline_basis(3, (0, 1, 2, 3, 4), 0, x), real(-1, 5))
