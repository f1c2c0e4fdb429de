/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Houmo M50: the copy of the eFuses, at the end of TIM1.
 *
 * What the fields mean and how a row is stored are known. Where they lie is
 * not, so a property places them, and each has a row to itself.
 */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "qemu/bswap.h"
#include "qemu/units.h"

#include "m50.h"

#define MAX_PACKAGES    6
#define MAX_PACKAGE_GIB 16

/* Rows from efuse-row on. A row may take up two words. */
enum { ROW_CORES = 0, ROW_PACKAGES = 2, ROW_CAPACITY = 4, ROWS = 6 };

/* The fewest packages that make up the DDR, or 0 if no number does */
static uint32_t count_packages(M50State *s)
{
    for (uint32_t count = 1; count <= MAX_PACKAGES; count++) {
        if (!(s->ddr_size % (count * GiB)) &&
            s->ddr_size / count <= MAX_PACKAGE_GIB * GiB) {
            return count;
        }
    }
    return 0;
}

/* Each of the two copies lacks half of the bits, so a reader needs both. */
static void burn(uint8_t *words, uint32_t row, uint32_t value)
{
    uint32_t first = value & 0x5555, second = value & 0xaaaa;

    if (row <= M50_EFUSE_PAIRED) {
        stl_le_p(words + 4 * row, first);
        stl_le_p(words + 4 * (row + 1), second);
    } else {
        stl_le_p(words + 4 * row, first | second << 16);
    }
}

bool m50_efuse_check(M50State *s, Error **errp)
{
    if (s->efuse_row > M50_EFUSE_ROWS - ROWS) {
        error_setg(errp, "efuse-row is at most %d", M50_EFUSE_ROWS - ROWS);
        return false;
    }
    return true;
}

void m50_efuse_publish(M50State *s)
{
    uint8_t words[4 * M50_EFUSE_ROWS] = { 0 };
    uint32_t packages = count_packages(s);

    if (s->efuse_row) {
        burn(words, s->efuse_row + ROW_CORES,
             (s->core_mask & 1) | (s->core_mask & 2) << 3);
        burn(words, s->efuse_row + ROW_PACKAGES, packages);
        burn(words, s->efuse_row + ROW_CAPACITY,
             packages ? s->ddr_size / packages / GiB : 0);
    }
    m50_ram_write(&s->tim1, M50_EFUSE - M50_TIM1, words, sizeof(words));
}
