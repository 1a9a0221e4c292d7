#pragma once

/* 1 starts the measured region. 0 ends it, and prints the line that `coosca bench` reads. */
void setStats(int enable);
extern unsigned long long measured_cycles;
