/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Houmo M50: DDR, the scratchpads and the firmware's SRAM, TIM1.
 *
 * Poison is only a clear bit in a page map, and a page of zeros is a page that
 * the host never touched. So neither fresh nor cleared memory costs host RAM.
 */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "qemu/bitmap.h"
#include "qemu/cutils.h"
#include "qemu/madvise.h"

#include "m50.h"

#define RAM_PAGE 4096

/* 2.8e26 as a float, so that no tolerance hides it */
#define POISON 0x6b

static bool ram_init(M50Ram *ram, uint64_t size, Error **errp)
{
    void *host = mmap(NULL, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (host == MAP_FAILED) {
        error_setg_errno(errp, errno,
                         "cannot reserve %" PRIu64
                         " bytes of address space for chip memory",
                         size);
        return false;
    }
    qemu_madvise(host, size, QEMU_MADV_NOHUGEPAGE);
    qemu_madvise(host, size, QEMU_MADV_DONTDUMP);
    *ram = (M50Ram){ host, size, bitmap_new(size / RAM_PAGE) };
    return true;
}

static void ram_exit(M50Ram *ram)
{
    if (ram->host) {
        munmap(ram->host, ram->size);
        g_free(ram->used);
        ram->host = NULL;
    }
}

void m50_ram_wipe(M50Ram *ram)
{
    /* An unused page must hold zeros: m50_ram_write() relies on it. */
    if (qemu_madvise(ram->host, ram->size, QEMU_MADV_DONTNEED)) {
        memset(ram->host, 0, ram->size);
    }
    bitmap_zero(ram->used, ram->size / RAM_PAGE);
}

static uint64_t page_part(uint64_t offset, uint64_t len)
{
    return MIN(len, RAM_PAGE - offset % RAM_PAGE);
}

static void use_page(M50Ram *ram, uint64_t page)
{
    if (!test_and_set_bit(page, ram->used)) {
        memset(ram->host + page * RAM_PAGE, POISON, RAM_PAGE);
    }
}

void m50_ram_read(M50Ram *ram, uint64_t offset, void *buf, uint64_t len)
{
    for (uint64_t n; len; offset += n, buf += n, len -= n) {
        n = page_part(offset, len);
        if (test_bit(offset / RAM_PAGE, ram->used)) {
            memcpy(buf, ram->host + offset, n);
        } else {
            memset(buf, POISON, n);
        }
    }
}

void m50_ram_write(M50Ram *ram, uint64_t offset, const void *buf, uint64_t len)
{
    for (uint64_t n; len; offset += n, buf += n, len -= n) {
        uint64_t page = offset / RAM_PAGE;
        uint8_t *host = ram->host + offset;

        n = page_part(offset, len);
        if (n < RAM_PAGE) {
            use_page(ram, page);
            memcpy(host, buf, n);
            continue;
        }
        if (!buffer_is_zero(buf, n) ||
            (test_bit(page, ram->used) && !buffer_is_zero(host, n))) {
            memcpy(host, buf, n);
        }
        set_bit(page, ram->used);
    }
}

/*
 * Makes a range fit for direct access through ram->host, and takes the bytes
 * filled from @budget. Returns false if that ran out first.
 */
bool m50_ram_populate(M50Ram *ram, uint64_t offset, uint64_t len,
                      int64_t *budget)
{
    uint64_t page = offset / RAM_PAGE;
    uint64_t end = DIV_ROUND_UP(offset + len, RAM_PAGE);

    while ((page = find_next_zero_bit(ram->used, end, page)) < end) {
        if (*budget <= 0) {
            return false;
        }
        use_page(ram, page);
        *budget -= RAM_PAGE;
    }
    return true;
}

/* The memory that holds all of a range of chip addresses, or NULL */
M50Ram *m50_memory_find(M50State *s, uint64_t addr, uint64_t len,
                        uint64_t *offset)
{
    if (m50_within(addr, len, M50_DDR, s->ddr.size)) {
        *offset = addr - M50_DDR;
        return &s->ddr;
    }
    if (m50_within(addr, len, M50_TIM1, M50_TIM1_SIZE)) {
        *offset = addr - M50_TIM1;
        return &s->tim1;
    }
    for (int core = 0; core < M50_CORES; core++) {
        if (m50_within(addr, len, M50_SPM(core), M50_SPM_SIZE)) {
            *offset = addr - M50_SPM(core);
            return &s->spm[core];
        }
    }
    return NULL;
}

/* Whether the host may touch a range of memory now. Logs why not. */
bool m50_memory_allowed(M50State *s, uint64_t addr, uint64_t len, bool write)
{
    bool ours = addr >= M50_USER_DDR ||
                (addr >= M50_RING_AREA && addr + len <= M50_RING_AREA_END);

    if (addr >= M50_DDR && !s->sys.ddr_trained) {
        m50_guest_error(s,
                        "access to 0x%" PRIx64
                        " before the firmware has trained the DDR",
                        addr);
        return false;
    }
    for (int core = 0; core < M50_CORES; core++) {
        if (m50_within(addr, len, M50_SPM(core), M50_SPM_SIZE)) {
            if (!m50_ipu_reachable(s, core, addr)) {
                return false;
            }
            ours = true;
        }
    }
    if (write && !ours) {
        m50_guest_error(s, "write to the firmware's memory at 0x%" PRIx64,
                        addr);
        return false;
    }
    return true;
}

bool m50_memory_init(M50State *s, Error **errp)
{
    if (ram_init(&s->ddr, s->ddr_size, errp) &&
        ram_init(&s->tim1, M50_TIM1_SIZE, errp) &&
        ram_init(&s->spm[0], M50_SPM_SIZE, errp) &&
        ram_init(&s->spm[1], M50_SPM_SIZE, errp)) {
        m50_efuse_publish(s);
        return true;
    }
    m50_memory_exit(s);
    return false;
}

void m50_memory_exit(M50State *s)
{
    ram_exit(&s->ddr);
    ram_exit(&s->tim1);
    for (int core = 0; core < M50_CORES; core++) {
        ram_exit(&s->spm[core]);
    }
}
