# For each dimension from the second: the polynomial's degree s, its inner coefficients, and m_1 ... m_s.
BEGIN {
    print "/* Generated. Copyright (c) 2008, Frances Y. Kuo and Stephen Joe; see quadrature/sobol/LICENSE. */"
    print "#include \"quadrature/sobol.h\""
    print "const uint32_t sbip_sobol_table[] = {"
}
NR > 1 {
    for (field = 2; field <= NF; field++) printf "%s,", $field
    print ""
}
END { print "};" }
