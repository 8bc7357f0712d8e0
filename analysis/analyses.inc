// The folders that have an Analysis, in the order in which their sections are printed.
ANALYSIS(counters)
ANALYSIS(directives)
ANALYSIS(kernel_lines)
ANALYSIS(sensors)
ANALYSIS(topology)
ANALYSIS(ranks)
