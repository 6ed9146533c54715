# usage: awk -f fill_tables.awk TABLES PAGE
# Prints the Markdown page with each of its tables replaced by the one that has the same first heading.
BEGIN { RS = ""; FS = "|" }
NR == FNR { tables[$2] = $0; next }
{ printf "%s%s\n", (FNR > 1 ? "\n" : ""), (/^\|/ ? tables[$2] : $0) }
