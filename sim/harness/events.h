// Counts how often each of a design's event wires is high.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace harness {

// Counting each value of each byte takes no branch that the host could mispredict.
class EventCounts {
public:
    explicit EventCounts(unsigned events) : events(events), seen((events + 7) / 8) {}

    void add(const uint8_t* wires) {
        for (auto& values : seen) values[*wires++]++;
    }

    void clear() { seen.assign(seen.size(), {}); }

    std::vector<uint64_t> totals() const {
        std::vector<uint64_t> counts(events);
        for (unsigned event = 0; event < events; event++)
            for (unsigned value = 0; value < 256; value++)
                if (value >> event % 8 & 1) counts[event] += seen[event / 8][value];
        return counts;
    }

private:
    unsigned events;
    std::vector<std::array<uint64_t, 256>> seen;
};

}  // namespace harness
