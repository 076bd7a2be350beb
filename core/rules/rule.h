/* The headers in this folder define each result for one sample or pixel. Every back end compiles
 * them, so the back ends cannot drift apart. They are both C and C++, and touch no pixel memory.
 *
 * A rule takes the sample type as an argument of its own: called with a constant, it folds down to
 * that type's few instructions. */
#ifndef SPARSEHIST_RULE_H
#define SPARSEHIST_RULE_H

#include <sparsehist.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/half.h" /* and with it RULE */

__extension__ typedef unsigned __int128 uint128;

#endif
