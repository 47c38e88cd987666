/* The build names the table and sets the instruction set; vector.h follows it. */
#include "engine/kernels/table.h"

#include "engine/kernels/binary.h"
#include "engine/kernels/direct.h"
#include "engine/kernels/logistic.h"
#include "engine/kernels/relu_mask.h"
#include "engine/kernels/rows.h"
#include "engine/kernels/sparse.h"
#include "engine/kernels/winograd.h"

const kernel_table KERNEL_TABLE = {
    .name = ISA_NAME,
    .sparse_width = SPARSE_WIDTH,
    .winograd_input = winograd_input,
    .winograd_filters = winograd_filters,
    .winograd_output = winograd_output,
    .direct_width = DIRECT_WIDTH,
    .shares_loads = ROOM_FOR_TWO_ROWS,
    .direct_tile = direct_tile,
    .make_relu_mask = make_relu_mask,
    .apply_relu_mask = apply_relu_mask,
    .pool_window = pool_window,
    .bias_relu = bias_relu,
    .dot = dot,
    .transpose_rows = transpose_rows,
    .transpose_block = transpose_block,
    .sparse_accumulate = sparse_accumulate,
    .sparse_accumulate_twins = sparse_accumulate_twins,
    .sparse_project = sparse_project,
    .list_bits = list_bits,
    .list_changes = list_changes,
    .binary_multiply = binary_multiply,
    .binary_update = binary_update,
    .contrastive_step = contrastive_step,
    .add_suppressed = add_suppressed,
    .sigmoid = sigmoid,
    .sigmoid_draw = sigmoid_draw,
};
