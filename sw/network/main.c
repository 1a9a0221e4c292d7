/* Runs a compiled ONNX model on each input of a batch. */
#include <stdint.h>

extern const long network_input_bytes, network_output_bytes;
void run_network(const int8_t *input, int8_t *output, uint64_t *cycles);

/* coosca fills in the count and the addresses. Start-up code would clear a variable of zeros. */
volatile struct {
    uint32_t count, inputs, outputs, cycles;
} batch __attribute__((section(".data"))) = {0};

int main(void) {
    const int8_t *input = (const int8_t *)(uintptr_t)batch.inputs;
    int8_t *output = (int8_t *)(uintptr_t)batch.outputs;
    for (uint32_t n = 0; n < batch.count; n++)
        run_network(input + n * network_input_bytes, output + n * network_output_bytes,
                    (uint64_t *)(uintptr_t)batch.cycles);
    return 0;
}
