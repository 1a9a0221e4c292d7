/* Assembly with its own _start: nothing else is linked, so it drives the devices itself. */

#define UART 0x10000000
#define FINISHER 0x100000

    .text
    .globl _start
_start:
    li s0, UART
    la s1, message
next:
    lbu t0, 0(s1)
    beqz t0, done
wait:
    lbu t1, 5(s0)           /* the line status */
    andi t1, t1, 0x20       /* is there room to send? */
    beqz t1, wait
    sb t0, 0(s0)
    addi s1, s1, 1
    j next
done:
    li t0, FINISHER
    li t1, 0x5555           /* exit with 0 */
    sw t1, 0(t0)
halt:
    j halt

    .section .rodata
message:
    .string "Hello from bare metal!\n"
