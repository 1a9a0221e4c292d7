#include "blame.h"

namespace harness {
namespace {

unsigned first_high(const std::vector<unsigned>& candidates, const uint8_t* events,
                    unsigned otherwise) {
    for (unsigned event : candidates)
        if (events[event / 8] >> event % 8 & 1) return event;
    return otherwise;
}

}  // namespace

void Blame::count(const Stages& stages, const uint8_t* events) {
    const unsigned last = bubble.size() - 1, redirect = first_high(redirects, events, UNKNOWN);
    unsigned cause = UNKNOWN;  // why this stage hands nothing on
    for (unsigned stage = last + 1; stage-- > 0;) {
        auto is = [&](uint32_t bits) { return bits >> stage & 1; };
        if (is(stages.leaving)) {
            cause = UNKNOWN;
        } else if (is(stages.flushed)) {
            cause = redirect;
        } else if (is(stages.valid)) {
            cause = first_high(stalls[stage], events, cause);  // or it waits for the next stage
        } else {
            cause = bubble[stage];
        }
        if (stage == last) {
            cycles[is(stages.leaving) ? USEFUL : cause]++;
        } else if (cause != UNKNOWN) {
            bubble[stage + 1] = cause;
        }
    }
    if (redirect != UNKNOWN) bubble[0] = redirect;
}

}  // namespace harness
