/* estrin's JIT: compiles a formula or an MLIR function to a fused SIMD kernel, and runs it.
 *
 * Link with libestrin_c. A function that can fail returns null on success, and otherwise an error
 * that the caller frees. No function aborts on bad text, options or shapes, and none unwinds.
 * Text is UTF-8. Any thread may use a kernel or an error, and many may run one kernel at once.
 */
#ifndef ESTRIN_H
#define ESTRIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct estrin_kernel estrin_kernel;
typedef struct estrin_error estrin_error;

/* The type of an array's elements. A boolean is a byte, and a complex number is its two parts. */
typedef int32_t estrin_type;
enum {
    ESTRIN_NO_TYPE,
    ESTRIN_BOOL,
    ESTRIN_I8, ESTRIN_I16, ESTRIN_I32, ESTRIN_I64,
    ESTRIN_U8, ESTRIN_U16, ESTRIN_U32, ESTRIN_U64,
    ESTRIN_F16, ESTRIN_BF16, ESTRIN_F32, ESTRIN_F64,
    ESTRIN_C64, ESTRIN_C128
};

/* An array that a kernel reads. Its data need not be aligned. */
typedef struct {
    estrin_type type;
    const void *data;         /* the element (0, 0, ...) */
    size_t rank;              /* at most 64; 0 for a single value */
    const size_t *shape;      /* the length of each axis */
    const ptrdiff_t *strides; /* in bytes, of any sign; null for C's order with no gaps */
} estrin_input;

/* An array that a kernel writes. */
typedef struct {
    estrin_type type;
    void *data;
    size_t rank;
    const size_t *shape;
    const ptrdiff_t *strides;
} estrin_output;

/* Compiles `text`, which is MLIR if it contains "func.func" and else a formula. Sets `*kernel`, to
 * null on failure.
 *
 * `options` is null, or words as on estrin's command line, such as "--type f32 --accuracy fast":
 * --type, --entry, --accuracy, --fastmath, --reproducible, --threads, --target, --cpu, --device.
 */
estrin_error *estrin_compile(const char *text, const char *options, estrin_kernel **kernel);

/* Computes every element of the outputs, as if all the inputs had been read first, so an output may
 * overlap an input. The arrays have exactly the kernel's types, and broadcast as in NumPy.
 * After a failure, the outputs may be partly written.
 */
estrin_error *estrin_run(const estrin_kernel *kernel,
                         const estrin_input *inputs, size_t input_count,
                         const estrin_output *outputs, size_t output_count);

/* The function's arguments and results. Past the last one, a name is null and a type is
 * ESTRIN_NO_TYPE. A name lasts as long as its kernel.
 */
size_t estrin_input_count(const estrin_kernel *kernel);
size_t estrin_output_count(const estrin_kernel *kernel);
const char *estrin_input_name(const estrin_kernel *kernel, size_t index);
estrin_type estrin_input_type(const estrin_kernel *kernel, size_t index);
estrin_type estrin_output_type(const estrin_kernel *kernel, size_t index);

/* Null, or why the kernel is interpreted, such as that the system refused executable memory.
 * The text lasts as long as the kernel.
 */
const char *estrin_warning(const estrin_kernel *kernel);

/* No thread may still be using it. Null is ignored. */
void estrin_kernel_free(estrin_kernel *kernel);

/* What an error is about. A later release may add kinds. */
typedef int32_t estrin_kind;
enum {
    ESTRIN_OK,             /* the error is null */
    ESTRIN_ERROR_INTERNAL, /* a fault in estrin itself */
    ESTRIN_ERROR_CALL,     /* a null pointer, or text that is not UTF-8 */
    ESTRIN_ERROR_PROGRAM,  /* the text is malformed, past a limit, or wrong for its types */
    ESTRIN_ERROR_OPTION,
    ESTRIN_ERROR_ARRAY,    /* the wrong number, types or shapes of arrays */
    ESTRIN_ERROR_INDEX,    /* an index or an axis is out of range */
    ESTRIN_ERROR_MEMORY,
    ESTRIN_ERROR_DEVICE    /* a Vulkan device is missing, lacks a feature, or failed */
};

estrin_kind estrin_error_kind(const estrin_error *error);

/* "LINE:COLUMN: cause (likely fix)", with the parts that apply; empty if the error is null.
 * The text lasts as long as the error.
 */
const char *estrin_error_message(const estrin_error *error);

/* Null is ignored. */
void estrin_error_free(estrin_error *error);

#ifdef __cplusplus
}
#endif

#endif
