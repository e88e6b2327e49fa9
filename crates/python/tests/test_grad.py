"""`grad`, `value_and_grad` and `jacobian`: their forms, their refusals, and that none is stale."""

import functools
import math
import pickle
import types

import estrin
import numpy as np
import pytest
from estrin import TraceError, grad, jacobian, value_and_grad
from grad_support import assert_close, differences
from scipy import optimize, special, stats

X = np.array([0.5, -1.0, 2.0])
T = np.linspace(0.1, 3, 40)


def decay(t, height, rate):
    return height * np.exp(-rate * t)


def squares(p, t, y):
    return np.sum((decay(t, *p) - y) ** 2)


def plans(derivative):
    return [it for each in derivative._calls._known.values() for it in each]


def test_a_gradient_has_the_form_and_the_type_of_its_argument():
    def loss(p, x, scale=1):
        return scale * np.sum(p["w"] * x) + p["b"][0] * p["b"][1] ** 2

    p, x = {"w": X.astype(np.float32), "b": [3.0, np.float32(2)]}, np.arange(6).reshape(2, 3)
    value, gradient = value_and_grad(loss)(p, x, scale=2)
    assert (value, type(value)) == (loss(p, x, 2), np.float64)
    assert (gradient["w"].tolist(), gradient["w"].dtype) == ([6, 10, 14], np.float32)
    assert [(it, type(it)) for it in gradient["b"]] == [(4, np.float64), (12, np.float32)]
    assert grad(lambda a, b, c: a * b**2 * c, (2, -2))(2.0, 3.0, 5.0) == (18, 60)
    assert grad(lambda a, b: np.sum(a * b), [0])(X, X)[0].tolist() == X.tolist()
    assert grad(lambda a, b: np.sum(b))(X, X).tolist() == [0, 0, 0]
    assert grad(np.sum)(np.empty((0, 2))).shape == (0, 2)
    assert grad(lambda x: np.sum(x * x))(X.astype(">f8")[::-1]).tolist() == [4, -2, 1]
    assert grad(lambda x: np.sum(x * x))(X.astype(np.float16)).dtype == np.float16
    assert grad(lambda z: abs(z) ** 2)(3 + 4j) == pytest.approx(6 - 8j)


@pytest.mark.parametrize(("inputs", "outputs"), [(3, 40), (20, 40), (40, 3), (40, 20), (0, 2)])
def test_a_jacobian_has_the_results_axes_and_then_the_arguments(inputs, outputs):
    mixing = np.random.default_rng(0).normal(size=(outputs, inputs))

    def function(x):
        return np.sin(mixing @ x.ravel())[:, None]

    x = np.linspace(0, 1, inputs).reshape(1, inputs)
    expected = (np.cos(mixing @ x[0])[:, None] * mixing).reshape(outputs, 1, 1, inputs)
    assert_close(jacobian(function)(x), expected, 1e-13)


def test_jacobians_of_several_results_and_arguments():
    blocks = jacobian(lambda a, x: {"scaled": a * x, "total": a * x.sum()}, (0, 1))(2.0, T)
    assert_close(blocks["scaled"][0], T)
    assert_close(blocks["scaled"][1], 2 * np.eye(40))
    assert_close(blocks["total"][0], T.sum())
    assert_close(blocks["total"][1], np.full(40, 2))
    assert jacobian(lambda x: np.exp(1j * x))(0.0) == 1j
    # The infinite slope in one element does not reach the other columns.
    assert jacobian(np.sqrt)(np.array([0.0, 4.0])).tolist() == [[np.inf, 0], [0, 0.25]]


def test_derivatives_nest():
    x = np.linspace(-1, 1, 5)
    hessian = optimize.rosen_hess(x)

    def rosenbrock(x):
        return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)

    assert_close(jacobian(grad(rosenbrock))(x), hessian)
    assert_close(jacobian(jacobian(rosenbrock))(x), hessian)
    assert_close(grad(lambda x: grad(rosenbrock)(x) @ T[:5])(x), hessian @ T[:5])
    assert grad(grad(grad(np.tanh)))(0.0) == -2
    # The inner derivative must not see that its argument is the outer variable.
    assert grad(lambda x: x * grad(lambda y: x + y)(x))(2.0) == 1
    assert grad(lambda x: grad(lambda y: x * y * y)(3.0))(2.0) == 6
    assert grad(lambda x: x if grad(np.sin)(x) > 0 else -x)(3.0) == -1


def test_they_plug_into_scipy():
    y, start = decay(T, 2.5, 1.3), np.ones(2)
    found = optimize.minimize(value_and_grad(squares), start, (T, y), jac=True, tol=1e-12)
    assert_close(found.x, [2.5, 1.3], 1e-7)

    def residuals(p):
        return decay(T, *p) - y

    assert_close(optimize.least_squares(residuals, start, jacobian(residuals)).x, [2.5, 1.3], 1e-7)
    for model in decay, estrin.vectorize(decay):
        columns = jacobian(model, (1, 2))
        fit = optimize.curve_fit(model, T, y, start, jac=lambda *a, f=columns: np.transpose(f(*a)))
        assert_close(fit[0], [2.5, 1.3], 1e-7)


def test_a_comparison_of_pythons_numbers_is_the_real_true_or_false():
    slope = grad(lambda x, k: x * x if (x > k) is True else -x if (k > 0) is False else x)
    assert [slope(*it) for it in ((3.0, 1.0), (-3.0, -1.0), (-3.0, 1.0))] == [6, -1, 1]


def test_branches_and_loops_follow_the_values_of_each_call():
    def piecewise(x):
        return x**2 if x > 0 else 0 if x == 0 else float(-math.sin(x))

    slope = grad(piecewise)
    assert [slope(it) for it in (3.0, -1.0, 0.0, 4.0)] == pytest.approx([6, -math.cos(1), 0, 8])
    assert len(plans(slope)) == 3

    def root(a):
        x = a
        while abs(x * x - a) > 1e-14 * a:
            x = (x + a / x) / 2
        return x

    slope = grad(root)
    assert [slope(it) for it in (4.0, 1e6, 0.25)] == pytest.approx([0.25, 5e-4, 1])

    def roots(a):
        near = lambda x: abs(x * x - a) > 1e-14 * a  # noqa: E731
        return np.sum(estrin.while_loop(near, lambda x: (x + a / x) / 2, a))

    assert_close(grad(roots)(np.array([4.0, 1e6, 0.25])), [0.25, 5e-4, 1])

    def checked(p, count):
        if np.any(p < 0):
            raise ValueError("negative")
        return sum(p[at] ** (at + 1) for at in range(count))

    slope = grad(checked)
    assert [slope(T[:3] * 0 + 2, it).tolist() for it in (2, 3)] == [[1, 4, 0], [1, 4, 12]]
    with pytest.raises(ValueError, match="negative"):
        slope(X, 3)


DATA, WEIGHT, SETTINGS = np.ones(3), 1.0, {"scale": 1.0}


def from_globals(p):
    return WEIGHT * np.sum(p * np.sort(DATA)) * DATA.mean() * len(DATA) * float(DATA[0])


def test_no_gradient_is_stale_after_a_global_changes(monkeypatch):
    slope = grad(lambda p: from_globals(p))
    monkeypatch.setitem(globals(), "DATA", np.ones(3))
    assert slope(1.0) == 9
    DATA[:] = 2
    assert (slope(1.0), len(plans(slope))) == (72, 1)
    for name, value in ("DATA", np.ones(2)), ("WEIGHT", 3.0), ("from_globals", np.sin):
        monkeypatch.setitem(globals(), name, value)
        assert slope(1.0) == pytest.approx(differences(from_globals, 1.0))


def test_no_gradient_is_stale_whatever_holds_the_state():
    data, number, items, module = np.ones(2), 1.0, [1.0], types.ModuleType("model")
    holder, pair = types.SimpleNamespace(scale=1.0, data=data), (data, 1)
    module.scale, module.data, settings = 1.0, data, {"scale": 1.0}

    class Model:
        def loss(self, p):
            return np.sum(np.asarray(p) * holder.data**2)

        __call__ = loss

    def with_attribute(p):
        return p * with_attribute.scale

    with_attribute.scale = 1.0
    losses = [
        lambda p: np.sum(p * data**2),
        lambda p: p * number,
        lambda p: p * items[0],
        lambda p: p * settings["scale"],
        lambda p: p * holder.scale,
        lambda p: p * module.scale,
        lambda p: p * module.data.sum(),
        lambda p: p * pair[0].sum(),
        lambda p: p * np.array([3.0, 4, 5, 6])[data.astype(int)].sum(),
        lambda p, given=data: p * given.sum(),
        lambda p, *, given=data: p * given.sum(),
        functools.partial(lambda a, p, b: p * a.sum() * b.sum(), data, b=data),
        Model().loss,
        Model(),
        with_attribute,
        estrin.jit(lambda p: p * data.sum()),
    ]
    slopes = [grad(it) for it in losses]
    for new in 1.0, 2.0, 3.0:
        data[:] = items[0] = settings["scale"] = number = new
        holder.scale = module.scale = with_attribute.scale = new
        assert [it(1.0) for it in slopes] == [it(1.0) for it in losses]


def test_two_names_for_one_array_may_part():
    first = second = np.ones(2)
    held = (first,)
    slope = grad(lambda p: p * (first.sum() + 10 * second.sum() + 100 * held[0].sum()))
    assert slope(1.0) == 222
    first = np.full(2, 2.0)
    assert slope(1.0) == 224


def test_a_function_with_effects_runs_in_every_call(capsys):
    calls, random = 0, np.random.default_rng(0)

    def counted(p):
        nonlocal calls
        calls += 1
        return p * calls

    def reused(p):
        total, room = 0, np.linspace(0, 1, 2)
        for fill in 1, 2:
            room[:] = fill
            total += np.sum(p * room)
        return total

    slope = grad(counted)
    assert [slope(1.0) for _ in range(3)] == [1, 2, 3]
    for noisy in grad(lambda p: p * random.random()), grad(lambda p: p * np.random.rand()):
        assert noisy(1.0) != noisy(1.0)
    slope = grad(lambda p: print("called") or p)
    assert (slope(1.0), slope(1.0), capsys.readouterr().out) == (1, 1, "called\ncalled\n")
    assert grad(reused)(1.0) == 6


def test_new_values_and_lengths_need_no_new_code():
    slope = grad(lambda p, t, k: np.mean(decay(t, *p)[t > k] ** 2) * k)
    for count, k in (40, 0.5), (40, 1.5), (30, 0.7):
        slope(np.ones(2) * k, T[:count], k)
    assert (len(plans(slope)), len(slope._calls.compiler._code)) == (2, 1)


def writes_outside(p):
    DATA[0] = 2
    return p.sum()


def writes_to_plain(p):
    plain = np.linspace(0, 1, 3)
    plain += p
    return plain.sum()


def swallows(p):
    try:
        return stats.norm.logpdf(p).sum()
    except Exception:
        return 0.0


def changes_shared(p):
    flat = (p * 2).reshape(3, 1)
    other = flat.ravel()
    other[0] = 0
    return flat.sum()


@pytest.mark.parametrize(
    ("function", "argument", "message"),
    [
        (lambda n: n * 2.5, 3, "`n` is int64"),
        (lambda n: np.sum(n * 2.5), np.arange(3), "`n` is int64"),
        (lambda flag: flag * 2.5, True, "`flag` is bool"),
        (lambda p: p[0], ["a"], "`p` is str"),
        (np.sum, np.ma.masked_array(X), "is MaskedArray"),
        (lambda p: p * 2, X, r"not an array of the shape \(3,\)"),
        (lambda p: p * 1j, 1.0, "not a complex number"),
        (lambda p: (p, p), 1.0, "one result"),
        (lambda p: np.sum(p > 0), X, "int64 has no derivative"),
        (lambda p: np.nextafter(p, 2), 1.0, "`nextafter` has no derivative"),
        (lambda p: special.airy(p)[0], 1.0, "`airy`"),
        (lambda p: np.fft.fft(p).real.sum(), X, "`fft`"),
        (lambda p: np.linalg.det(np.outer(p, p)), X, "`det`"),
        (lambda p: np.sum(p * np.ma.masked_array(X)), X, "MaskedArray"),
        (lambda p: p.view(np.int64).sum() * 1.0, X, "`.view`"),
        (lambda p: math.fsum(p), X, "`fsum`"),
        (lambda p: complex(p[0]).real, X, "a plain number"),
        (swallows, X, "a plain array"),
        (writes_to_plain, X, r"(?s)`writes_to_plain`.*plain \+= p"),
        (writes_outside, X, "from outside the function"),
        (changes_shared, X, "may share its memory"),
    ],
)
def test_what_has_no_derivative_is_refused_by_name(function, argument, message):
    with pytest.raises(TraceError, match=message):
        grad(function)(argument)


def test_misuse_is_refused():
    for argnums in 2, (0, -2):
        with pytest.raises(TypeError, match="argnums"):
            grad(np.hypot, argnums)(1.0, 2.0)
    with pytest.raises(TypeError, match="takes a function"):
        grad("x * x")
    with pytest.raises(TypeError, match="the MLIR kernel `same`"):
        grad(estrin.from_mlir("func.func @same(%x: f64) -> f64 { return %x : f64 }"))
    with pytest.raises(estrin.CompileError):
        grad(np.sin, accuracy="rough")
    with pytest.raises(IndexError):
        grad(lambda p, at: p[at].sum())(X, np.array([0, 3]))
    with pytest.raises(ValueError, match="broadcast"):
        grad(lambda p: np.sum(p * T))(X)


def elu(x, alpha=1.0):
    return np.where(x > 0, x, alpha * np.expm1(x))


def scalar_elu(x, alpha=1.0):
    return x if x > 0 else alpha * math.expm1(x)


def masked_elu(x, alpha=1.0):
    y = np.array(x)
    y[x <= 0] = alpha * np.expm1(x[x <= 0])
    return y


@pytest.mark.parametrize(
    "source", [elu, scalar_elu, masked_elu, "f(x, alpha) = where(x > 0, x, alpha * expm1(x))"]
)
def test_of_a_kernel_they_give_the_kernel_of_its_partial_derivatives(source):
    kernel, x = estrin.vectorize(source), X.astype(np.float32)
    both = value_and_grad(kernel, (0, 1))
    assert isinstance(both, estrin.Kernel)
    for each in both, both, pickle.loads(pickle.dumps(both)):
        value, (in_x, in_alpha) = each(x, 2.0)
        assert_close(value, kernel(x, 2.0), 1e-6)
        assert_close(in_x, [1, 2 * math.exp(-1), 1], 1e-6)
        assert_close(in_alpha, [0, math.expm1(-1), 0], 1e-6)
        assert in_x.dtype == in_alpha.dtype == value.dtype == kernel(x, 2.0).dtype
    assert_close(grad(grad(kernel))(X, alpha=2.0), [0, 2 * math.exp(-1), 0])
    total = grad(lambda alpha: np.sum(kernel(X, alpha) * grad(kernel)(X, alpha)))
    if source is not masked_elu:
        assert_close(total(2.0), 4 * math.expm1(-1) * math.exp(-1))
    with pytest.raises(TraceError, match="`x` is int64"):
        both(np.arange(3), 2.0)


def test_kernels_and_derivatives_call_one_another():
    polar = estrin.vectorize(lambda x, y: (np.hypot(x, y), np.arctan2(y, x)))
    assert_close(jacobian(polar, (0, 1))(3.0, 4.0), [[0.6, 0.8], [-0.16, 0.12]])
    step = estrin.vectorize(lambda x: x - np.sin(x) / grad(np.sin)(x))
    assert_close(step(X), X - np.tan(X))
    # The second argument is computed from the first, but is not the variable.
    slope = estrin.vectorize("diff(a * b, a)")
    assert estrin.vectorize(lambda x: slope(x, x) + slope(x, 2 * x))(X).tolist() == [1.5, -3, 6]
    assert grad(estrin.vectorize("sum((a * x)**2)"))(2.0, X) == 21
    first = estrin.vectorize(lambda a, b: 2 * a)
    assert grad(lambda a: np.sum(first(a, X)))(1.0) == 6
    assert estrin.evaluate("diff(sum(x**2), x)", {"x": X}).tolist() == [1, -2, 4]
    assert grad(estrin.vectorize(elu, accuracy="fast"))._settings.accuracy == "fast"
    assert pickle.loads(pickle.dumps(grad(squares)))(np.ones(2), T, T).shape == (2,)


def test_containers_get_a_kernels_derivative_or_a_refusal():
    import dask.array
    import pandas

    slope = grad(estrin.vectorize(elu))
    assert_close(slope(pandas.Series(X)).to_numpy(), slope(X))
    assert_close(slope(dask.array.from_array(X, 2)).compute(), slope(X))
    for container in dask.array.from_array(X, 2), pandas.Series(X):
        with pytest.raises(TypeError):
            estrin.vectorize("diff(sum(x * x), x)")(container)
