// Keeps a model's state in some cycles that are spread evenly over a run, for tuning the model.
#pragma once

#include <algorithm>
#include <cstring>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "model.h"

namespace harness {

using State = std::map<std::string, StatePart>;

inline State state_of(Model& model) {
    State state;
    model.visit_state([](void* into, const char* name, StatePart part) {
        static_cast<State*>(into)->emplace(name, part);
    }, &state);
    return state;
}

class Sampler {
public:
    explicit Sampler(const State& state) {
        for (const auto& [name, part] : state)
            if (part.size <= LARGEST_PART && name != SHORTCUT) names.push_back(name);
        follow(state);
    }

    // Goes on with another model of the same design.
    void follow(const State& state) {
        parts.clear();
        for (const auto& name : names) parts.push_back(state.at(name));
        auto found = state.find(SHORTCUT);
        shortcut = found == state.end() ? nullptr : static_cast<uint8_t*>(found->second.bytes);
        looks = misses = 0;
    }

    void count_cycle() {
        if (--until_look) return;
        until_look = 1 + chance() % (2 * CYCLES_BETWEEN_LOOKS);  // so as not to keep time with a loop
        looks++;
        misses += !shortcut || !*shortcut;
        // Each look so far has the same chance to be among those kept.
        const size_t place = ++seen <= MOST_SAMPLES ? seen - 1 : chance() % seen;
        if (place >= MOST_SAMPLES) return;
        kept.resize(std::max(kept.size(), place + 1));
        kept[place].clear();
        for (const auto& part : parts) kept[place].append(static_cast<char*>(part.bytes), part.size);
    }

    // Of the cycles since the last call, the share that no shortcut did.
    double take_share_of_misses() {
        const double share = looks ? double(misses) / looks : 0;
        looks = misses = 0;
        return share;
    }

    // A line with the name and size of each part, in the order in which a sample holds them.
    std::string layout() const {
        std::string text;
        for (size_t n = 0; n < names.size(); n++)
            text += names[n] + " " + std::to_string(parts[n].size) + "\n";
        return text;
    }

    std::string samples() const {
        std::string all;
        for (const auto& sample : kept) all += sample;
        return all;
    }

    // coosca/netlist/flat/write.py notes in this register which shortcut did the last cycle.
    static constexpr const char* SHORTCUT = "shortcut";

private:
    static constexpr size_t LARGEST_PART = 2048, MOST_SAMPLES = 3000, CYCLES_BETWEEN_LOOKS = 500;

    std::vector<std::string> names, kept;
    std::vector<StatePart> parts;
    const uint8_t* shortcut = nullptr;
    std::minstd_rand chance;
    uint64_t until_look = CYCLES_BETWEEN_LOOKS, seen = 0, looks = 0, misses = 0;
};

}  // namespace harness
