# Times are in nanoseconds. Your SoC may use a fifth of the cycle before each input, and after
# each output.
set period {{period}}
set inputs [get_ports {{{inputs}}}]
set outputs [get_ports {{{outputs}}}]

create_clock -name clk -period $period [get_ports clk]
set_input_delay -clock clk [expr {0.2 * $period}] $inputs
set_output_delay -clock clk [expr {0.2 * $period}] $outputs

# LibreLane passes on what its process kit asks for in these variables.
if {[info exists ::env(SYNTH_DRIVING_CELL)]} {
    lassign [split $::env(SYNTH_DRIVING_CELL) /] cell pin
    set_driving_cell -lib_cell $cell -pin $pin $inputs
    set_load [expr {$::env(OUTPUT_CAP_LOAD) / 1000.0}] $outputs
    set_max_fanout $::env(MAX_FANOUT_CONSTRAINT) [current_design]
    set_clock_uncertainty $::env(CLOCK_UNCERTAINTY_CONSTRAINT) [all_clocks]
    set_clock_transition $::env(CLOCK_TRANSITION_CONSTRAINT) [all_clocks]
    set margin [expr {$::env(TIME_DERATING_CONSTRAINT) / 100.0}]
    set_timing_derate -early [expr {1 - $margin}]
    set_timing_derate -late [expr {1 + $margin}]
    foreach {command name} {set_max_transition TRANSITION set_max_capacitance CAPACITANCE} {
        if {[info exists ::env(MAX_${name}_CONSTRAINT)]} {
            $command $::env(MAX_${name}_CONSTRAINT) [current_design]
        }
    }
    if {![info exists ::env(OPENLANE_SDC_IDEAL_CLOCKS)] || !$::env(OPENLANE_SDC_IDEAL_CLOCKS)} {
        set_propagated_clock [all_clocks]
    }
}
