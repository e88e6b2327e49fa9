/* The C library, as a program meets it. It is C and C++ alike; scripts/test-c-library runs it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "estrin.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define CHECK(condition) check(condition, #condition, __LINE__)
#define FAILS(call, kind, text) expect(call, ESTRIN_ERROR_##kind, text, __LINE__)
#define SUCCEEDS(call) expect(call, ESTRIN_OK, "", __LINE__)

static void check(int holds, const char *what, int line) {
    if (!holds) {
        fprintf(stderr, "api.c:%d: %s\n", line, what);
        exit(1);
    }
}

static void expect(estrin_error *error, estrin_kind kind, const char *text, int line) {
    const char *message = estrin_error_message(error);
    check(estrin_error_kind(error) == kind && strstr(message, text), error ? message : "no error", line);
    estrin_error_free(error);
}

static estrin_kernel *compiled(const char *text, const char *options) {
    estrin_kernel *kernel;
    SUCCEEDS(estrin_compile(text, options, &kernel));
    CHECK(kernel && !estrin_warning(kernel));
    return kernel;
}

/* Long enough to be shared among threads. */
static void runs_in_place_with_a_scalar(const char *options) {
    size_t n = 1000003;
    float *x = (float *)malloc(n * sizeof *x), a = 3;
    for (size_t i = 0; i < n; i++) x[i] = (float)(i % 1000 * (i % 1000));
    estrin_kernel *kernel = compiled("scaled(x, a) = a * sqrt(x)", options);
    estrin_input inputs[] = {{ESTRIN_F32, x, 1, &n, NULL}, {ESTRIN_F32, &a, 0, NULL, NULL}};
    estrin_output output = {ESTRIN_F32, x, 1, &n, NULL};
    SUCCEEDS(estrin_run(kernel, inputs, 2, &output, 1));
    for (size_t i = 0; i < n; i++) CHECK(x[i] == (float)(i % 1000 * 3));

    n = 0;
    inputs[0].data = output.data = NULL;
    SUCCEEDS(estrin_run(kernel, inputs, 2, &output, 1));
    estrin_kernel_free(kernel);
    free(x);
}

static void broadcasts_strides_and_reduces(void) {
    const double table[2][3] = {{1, 2, 3}, {4, 5, 6}}, weights[] = {100, -1, 10, -1, 1};
    const size_t shape[] = {2, 3};
    const ptrdiff_t every_second_backwards = -2 * (ptrdiff_t)sizeof(double);
    double sums[2], greatest;
    estrin_kernel *kernel = compiled("f(t, w) = sum(t * w, axis=1), max(t)", NULL);
    estrin_input inputs[] = {{ESTRIN_F64, table, 2, shape, NULL},
                             {ESTRIN_F64, weights + 4, 1, shape + 1, &every_second_backwards}};
    estrin_output outputs[] = {{ESTRIN_F64, sums, 1, shape, NULL}, {ESTRIN_F64, &greatest, 0, NULL, NULL}};
    SUCCEEDS(estrin_run(kernel, inputs, 2, outputs, 2));
    CHECK(sums[0] == 321 && sums[1] == 654 && greatest == 6);
    estrin_kernel_free(kernel);
}

static void takes_a_function_from_mlir(const char *options) {
    const char *module = "func.func @same(%n: i32) -> i32 { return %n : i32 }\n"
                         "func.func @square(%n: i32) -> i32 {\n"
                         "  %m = arith.muli %n, %n : i32\n"
                         "  return %m : i32\n"
                         "}";
    estrin_kernel *kernel;
    FAILS(estrin_compile(module, NULL, &kernel), PROGRAM, "several public functions");
    kernel = compiled(module, options);
    int32_t n = -12, square;
    estrin_input input = {ESTRIN_I32, &n, 0, NULL, NULL};
    estrin_output output = {ESTRIN_I32, &square, 0, NULL, NULL};
    SUCCEEDS(estrin_run(kernel, &input, 1, &output, 1));
    CHECK(square == 144);
    estrin_kernel_free(kernel);
}

static void describes_a_kernel(void) {
    const estrin_type types[] = {ESTRIN_BOOL, ESTRIN_I8,   ESTRIN_I16, ESTRIN_I32, ESTRIN_I64,
                                 ESTRIN_U8,   ESTRIN_U16,  ESTRIN_U32, ESTRIN_U64, ESTRIN_F16,
                                 ESTRIN_BF16, ESTRIN_F32,  ESTRIN_F64, ESTRIN_C64, ESTRIN_C128};
    estrin_kernel *kernel = compiled("f(a: bool, b: i8, c: i16, d: i32, e: i64, g: u8, h: u16, i: u32, j: u64,"
                                     " k: f16, l: bf16, m, n: f64, o: c64, last: c128) = m > 0, abs(o)",
                                     "--type=f32");
    CHECK(estrin_input_count(kernel) == COUNT(types) && estrin_output_count(kernel) == 2);
    for (size_t i = 0; i < COUNT(types); i++) CHECK(estrin_input_type(kernel, i) == types[i]);
    CHECK(estrin_output_type(kernel, 0) == ESTRIN_BOOL && estrin_output_type(kernel, 1) == ESTRIN_F32);
    CHECK(!strcmp(estrin_input_name(kernel, 14), "last") && !estrin_input_name(kernel, 15));
    CHECK(estrin_input_type(kernel, 15) == ESTRIN_NO_TYPE && estrin_output_type(kernel, 2) == ESTRIN_NO_TYPE);
    estrin_kernel_free(kernel);
}

/* x - x is NaN for an infinite x, unless the flags let it be folded. */
static double infinity_less_itself(const char *options) {
    double x = strtod("inf", NULL), difference;
    estrin_kernel *kernel = compiled("x - x", options);
    estrin_input input = {ESTRIN_F64, &x, 0, NULL, NULL};
    estrin_output output = {ESTRIN_F64, &difference, 0, NULL, NULL};
    SUCCEEDS(estrin_run(kernel, &input, 1, &output, 1));
    estrin_kernel_free(kernel);
    return difference;
}

static void refuses_bad_text_and_options(void) {
    estrin_kernel *good = compiled("x", ""), *kernel = good;
    FAILS(estrin_compile("1 + sinn(x)", NULL, &kernel), PROGRAM, "1:5: ");
    CHECK(!kernel);
    estrin_kernel_free(good);
    FAILS(estrin_compile("", NULL, &kernel), PROGRAM, "");
    FAILS(estrin_compile("func.func @f(", NULL, &kernel), PROGRAM, "1:");
    FAILS(estrin_compile("x + \xff", NULL, &kernel), CALL, "the text is not UTF-8");
    FAILS(estrin_compile(NULL, NULL, &kernel), CALL, "the text is null");
    FAILS(estrin_compile("x", NULL, NULL), CALL, "is null");
    FAILS(estrin_compile("x", "--fast", &kernel), OPTION, "unknown option `--fast`");
    FAILS(estrin_compile("x", "--reproducible=no", &kernel), OPTION, "unknown option");
    FAILS(estrin_compile("x", "--type", &kernel), OPTION, "needs a value");
    FAILS(estrin_compile("x", "--type f33", &kernel), OPTION, "f32");
    FAILS(estrin_compile("x", "--threads 0", &kernel), OPTION, "above 0");
    FAILS(estrin_compile("x", "--accuracy some", &kernel), OPTION, "precise");
    FAILS(estrin_compile("exp(x)", "--accuracy correct", &kernel), PROGRAM, "no `exp` of f64");
    FAILS(estrin_compile("x", "--cpu z80", &kernel), OPTION, "unknown CPU");
    FAILS(estrin_compile("x", "--device 0", &kernel), OPTION, "only the target `spirv`");
    FAILS(estrin_compile("x", "--device abacus --target spirv", &kernel), DEVICE, "Vulkan");

    size_t depth = 100000;
    char *deep = (char *)calloc(2 * depth + 2, 1);
    memset(deep, '(', depth);
    deep[depth] = 'x';
    memset(deep + depth + 1, ')', depth);
    FAILS(estrin_compile(deep, NULL, &kernel), PROGRAM, "nest");
    /* Within the limit, a Windows program's stack of 1 MiB must be enough. */
    deep[depth + 9001] = 0;
    estrin_kernel_free(compiled(deep + depth - 9000, NULL));
    free(deep);
}

static void refuses_bad_arrays(void) {
    double x[3] = {1, 2, 3}, y[3] = {0};
    const size_t two = 2, three = 3, huge[] = {SIZE_MAX / 16, 16};
    const ptrdiff_t far_apart = PTRDIFF_MAX;
    const estrin_input good = {ESTRIN_F64, x, 1, &three, NULL};
    const estrin_output output = {ESTRIN_F64, y, 1, &three, NULL};
    const struct { estrin_input input; estrin_kind kind; const char *text; } cases[] = {
        {{ESTRIN_F32, x, 1, &three, NULL}, ESTRIN_ERROR_ARRAY, "`x` must be f64, not f32"},
        {{ESTRIN_NO_TYPE, x, 1, &three, NULL}, ESTRIN_ERROR_ARRAY, "input 0 has no known type"},
        {{ESTRIN_C128 + 1, x, 1, &three, NULL}, ESTRIN_ERROR_ARRAY, "no known type"},
        {{ESTRIN_F64, x, 1, &two, NULL}, ESTRIN_ERROR_ARRAY, "(2,)"},
        {{ESTRIN_F64, x, 65, &three, NULL}, ESTRIN_ERROR_ARRAY, "more than 64 axes"},
        {{ESTRIN_F64, x, 2, huge, NULL}, ESTRIN_ERROR_ARRAY, "too large"},
        {{ESTRIN_F64, x, 1, &three, &far_apart}, ESTRIN_ERROR_ARRAY, "too large"},
        {{ESTRIN_F64, x, 1, NULL, NULL}, ESTRIN_ERROR_CALL, "shape is null"},
        {{ESTRIN_F64, NULL, 1, &three, NULL}, ESTRIN_ERROR_CALL, "the data of input 0 is null"},
    };
    estrin_kernel *kernel = compiled("-x", NULL);
    for (size_t i = 0; i < COUNT(cases); i++)
        expect(estrin_run(kernel, &cases[i].input, 1, &output, 1), cases[i].kind, cases[i].text, __LINE__);
    FAILS(estrin_run(kernel, NULL, 0, &output, 1), ARRAY, "takes 1 input and 1 output");
    FAILS(estrin_run(kernel, &good, 1, NULL, 1), CALL, "the list of outputs is null");
    FAILS(estrin_run(NULL, &good, 1, &output, 1), CALL, "the kernel is null");
    CHECK(y[0] == 0);
    SUCCEEDS(estrin_run(kernel, &good, 1, &output, 1));
    CHECK(y[2] == -3);
    estrin_kernel_free(kernel);

    const int64_t places[] = {0, 3, 1};
    const estrin_input lookup[] = {good, {ESTRIN_I64, places, 1, &three, NULL}};
    kernel = compiled("f(x, i: i64) = x[i]", NULL);
    FAILS(estrin_run(kernel, lookup, 2, &output, 1), INDEX, "3");
    estrin_kernel_free(kernel);
}

static void takes_null_for_nothing(void) {
    CHECK(!estrin_input_count(NULL) && !estrin_output_count(NULL) && !estrin_warning(NULL));
    CHECK(!estrin_input_name(NULL, 0) && !estrin_input_type(NULL, 0) && !estrin_output_type(NULL, 0));
    estrin_kernel_free(NULL);
}

int main(void) {
    runs_in_place_with_a_scalar("--type f32");
    runs_in_place_with_a_scalar("--threads=3  --type f32 --accuracy fast --reproducible");
    runs_in_place_with_a_scalar("--type f32 --accuracy correct");
    broadcasts_strides_and_reduces();
    takes_a_function_from_mlir("--entry square");
    takes_a_function_from_mlir("--entry square --target interp");
    describes_a_kernel();
    double strict = infinity_less_itself(NULL);
    CHECK(strict != strict && infinity_less_itself("--fastmath nnan,ninf") == 0);
    refuses_bad_text_and_options();
    refuses_bad_arrays();
    takes_null_for_nothing();
    return 0;
}
