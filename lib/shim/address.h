/* SPDX-License-Identifier: MIT */
/* PCI addresses, as users write them. The tools use this too. */
#ifndef TCIM_SHIM_ADDRESS_H
#define TCIM_SHIM_ADDRESS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Fills in the domain, or -1 if there is none, and then bus, slot and function. */
static inline bool parse_pci_address(const char *text, int64_t parts[4])
{
	static const size_t most_digits[] = { 8, 2, 2, 1 };
	static const char ends[] = "::.";

	parts[0] = -1;
	for (int i = strchr(text, ':') == strrchr(text, ':'); i < 4; i++) {
		size_t digits = strspn(text, "0123456789abcdefABCDEF");

		if (!digits || digits > most_digits[i] ||
		    text[digits] != ends[i])
			return false;
		parts[i] = strtoll(text, NULL, 16);
		text += digits + 1;
	}
	return true;
}

/* Its domain may be left out, and its digits may be of either case. */
static inline bool is_pci_address(const char *text)
{
	int64_t parts[4];

	return parse_pci_address(text, parts);
}

/* Whether a user's @text names the function whose full address is @bdf. */
static inline bool pci_address_matches(const char *text, const char *bdf)
{
	int64_t wanted[4], actual[4];

	if (!parse_pci_address(text, wanted) || !parse_pci_address(bdf, actual))
		return false;
	if (wanted[0] < 0)
		wanted[0] = actual[0];
	return !memcmp(wanted, actual, sizeof(wanted));
}

#endif
