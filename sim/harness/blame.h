// Puts each cycle down to one cause, so that the causes sum to the total.
//
// A cycle is useful if an instruction leaves the last stage. Otherwise that stage is stalled, or
// holds a bubble, and each bubble carries with it the stall or redirect that made it.
#pragma once

#include <cstdint>
#include <vector>

#include "model.h"

namespace harness {

class Blame {
public:
    explicit Blame(unsigned stages) : stalls(stages), bubble(stages, UNKNOWN) {}

    void add_stall(unsigned event, unsigned stage) { stalls.at(stage).push_back(event); }
    // Add those of later stages first: the oldest redirect wins.
    void add_redirect(unsigned event) { redirects.push_back(event); }
    void count(const Stages& stages, const uint8_t* events);

    static constexpr unsigned USEFUL = MOST_EVENTS, UNKNOWN = MOST_EVENTS + 1;
    std::vector<uint64_t> cycles = std::vector<uint64_t>(MOST_EVENTS + 2);  // by event

private:
    std::vector<std::vector<unsigned>> stalls;  // by stage
    std::vector<unsigned> redirects;
    std::vector<unsigned> bubble;  // why each stage is empty
};

}  // namespace harness
