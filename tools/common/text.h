/* SPDX-License-Identifier: MIT */
/* Keeping names from files, arguments and processes harmless on a terminal or a page. */
#ifndef M50_TOOLS_TEXT_H
#define M50_TOOLS_TEXT_H

#include <stdint.h>
#include <stdio.h>

#include "common.h"

#define NOT_UTF8 UINT32_MAX

/* Takes a character off a string that is not empty, or else one byte as NOT_UTF8. */
uint32_t take_character(const char **text);

/* Puts '?' in place of each byte of a control character, or of what is not UTF-8. */
char *make_printable(char *text);

/* For an element's text, or an attribute in quotes, in HTML or SVG. */
void html_escape(FILE *out, const char *text);

/* A name as plain ASCII, by the driver's rule; and the way back. */
struct line name_escape(const char *name);
struct line name_unescape(const char *text);

#endif
