# For `librelane config.yaml`. coosca's tests do not run place and route.
meta:
  version: 2
  flow: Classic
DESIGN_NAME: {{module}}
VERILOG_FILES:
  - dir::{{verilog}}
USE_SLANG: {{slang}}
CLOCK_PORT: clk
CLOCK_PERIOD: {{period}}
PNR_SDC_FILE: dir::{{sdc}}
SIGNOFF_SDC_FILE: dir::{{sdc}}
FP_CORE_UTIL: 40
{{srams}}
