/* What the command cannot reach: strides, and misuse. */
#include "expect.h"

#include <math.h>

static void views_that_lie_differently_are_paired_by_place(void **state)
{
    (void)state;
    uint8_t rows[] = {1, 1, 2, 2};
    uint64_t columns[] = {5, 6, 5, 6};
    sparsehist_view a = ROW(U8, rows, 1);
    sparsehist_view b = ROW(U64, columns, 1);
    a.width = a.height = b.width = b.height = 2;
    sparsehist_histogram *sides[] = {must_count(a, 0), must_count(b, 0)};
    sparsehist_joint *joint;
    double bits;
    assert_ok(sparsehist_joint_new(NULL, sides[0], sides[1], NULL, &joint, &error));
    assert_ok(sparsehist_joint_add(joint, &a, &b, &error));
    assert_ok(sparsehist_joint_finish(joint, &bits, &error));
    assert_true(bits == 0);

    b.x_stride = 2 * sizeof *columns;
    b.y_stride = sizeof *columns;
    assert_ok(sparsehist_joint_add(joint, &a, &b, &error));
    assert_ok(sparsehist_joint_finish(joint, &bits, &error));
    assert_true(bits == 1);
    assert_ok(sparsehist_joint_finish(joint, &bits, &error));
    assert_true(isnan(bits));

    assert_fails(sparsehist_joint_add(joint, &b, &a, &error), MISMATCH, "another format");
    a.height = 1;
    assert_fails(sparsehist_joint_add(joint, &a, &b, &error), MISMATCH, "size");
    b.height = 1;
    columns[0] = 7;
    assert_fails(sparsehist_joint_add(joint, &a, &b, &error), MISMATCH, "histogram lacks");
    assert_fails(sparsehist_joint_finish(joint, &bits, &error), MISMATCH, "histogram lacks");
    sparsehist_joint_free(joint);

    sparsehist_distances distances = {.size = sizeof distances};
    assert_ok(sparsehist_compare(sides[0], sides[1], 0, &distances, &error));
    assert_true(distances.emd == 4 && distances.js == 1);
    assert_fails(sparsehist_compare(sides[0], sides[1], 1, &distances, &error), ARGUMENT, "series");
    sparsehist_histogram_free(sides[0]);
    sparsehist_histogram_free(sides[1]);
}

static void a_peers_rule_is_never_bent(void **state)
{
    (void)state;
    uint8_t pixels[] = {10, 20, 30};
    sparsehist_view view = ROW(U8, pixels, 1);
    const sparsehist_curve_options *opencv = OPTIONS(curve, .like = SPARSEHIST_LIKE_OPENCV);
    assert_fails(sparsehist_stretch(NULL, &view, &view, NULL, opencv, &error), UNSUITED, "OpenCV");
    view.mask = (const uint8_t[]){1, 0, 1};
    assert_fails(sparsehist_clahe(NULL, &view, &view, NULL, opencv, &error), UNSUITED, "mask");
    view.mask = NULL;
    view.nodata.kind = SPARSEHIST_NUMBER_UNSIGNED;
    assert_fails(sparsehist_equalize(NULL, &view, &view, opencv, &error), UNSUITED, "nodata");
    view.nodata.kind = SPARSEHIST_NUMBER_NONE;
    assert_ok(sparsehist_equalize(NULL, &view, &view, opencv, &error));
    assert_memory_equal(pixels, ((uint8_t[]){0, 128, 255}), sizeof pixels);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(views_that_lie_differently_are_paired_by_place),
        cmocka_unit_test(a_peers_rule_is_never_bent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
