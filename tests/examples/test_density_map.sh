#!/usr/bin/env bash
# shellcheck source=tests/examples/checks.sh
source "$(dirname "$0")/checks.sh"

# maps TEXT: the map of a file of this text, with backslash escapes.
maps() {
    printf '%b' "$1" >points.csv
    succeeds density_map points.csv map.svg
    ! grep -qiwE 'nan|inf' map.svg output || fail "a number is not finite for: $1"
}

reads_as_clean() {
    maps "$1"
    cmp -s map.svg clean.svg || fail "another map for: $1"
}

refuses_text() {
    printf '%b' "$1" >points.csv
    refuses "$2" density_map points.csv map.svg
}

# The airports' peak is at New York. The definition, summed at a place nearby, must come close.
succeeds density_map "$data/airports.csv" map.svg
says '3376, of which 4 outside'
read -r _ width _ height < <(grep '^bandwidth' output)
peak=$(awk -F, -v width="$width" -v height="$height" 'NR > 1 {
    u = (($1 + 74.6) / width) ^ 2 + (($2 - 40.5) / height) ^ 2
    if (u < 100) sum += exp(-u / 2)
} END { print sum / (NR - 1) / (6.283185307 * width * height) }' "$data/airports.csv")
within 'peak density' "$(awk "BEGIN { print 0.98 * $peak }")" "$(awk "BEGIN { print 1.02 * $peak }")"
within bandwidth 0.4 1
within 'guaranteed error' 1e-30 5e-7
grep -qE '^engine +[a-z]+$' output || fail 'no engine'
grep -qE "^CPU path +${KDELB_CPU:-[a-z0-9]+}\$" output || fail 'no CPU path'
for label in longitude latitude -120 40 0.001 'probability density'; do
    says ">$label</text>" map.svg
done
(($(wc -c <map.svg) < 200000)) || fail 'the map is too large'

maps 'x,y\n1,2\n3.5,-4\n5,6\n'
says '3, of which 0 outside'
cp map.svg clean.svg
reads_as_clean '1 2\n3.5   -4\n5\t6'
reads_as_clean '\xEF\xBB\xBF1,2\r\n3.5,-4\r\n5,6\r\n'
reads_as_clean 'x,y\r1,2\r3.5,-4\r5,6\r'
reads_as_clean '\n  x , y \n\n 1 , 2 \t\n,\n+35e-1, -4.\n5,6\n\n'
reads_as_clean '"x","y"\n"1","2"\n"3.5" "-4"\n5, "6" \n'

refuses_text 'x;y\n1;2\n' 'line 1: a semicolon'
refuses_text '1,5 2,5\n' 'line 1: expected 2 fields, but found 3'
refuses_text '1 2\n1,5\t2\n' 'no decimal commas'
refuses_text '"1,5","2,5"\n' 'line 1: field 1, "1,5", is not a number: use no decimal commas'
refuses_text '\xFF\xFE1\x00,\x002\x00' 'UTF-16'
refuses_text '1,2\r\n\r\n3,NaN\r\n' 'line 3: field 2, "NaN", is a missing value'
refuses_text '1,2\n3,1e999\n' 'line 2: field 2, "1e999", is infinite'
refuses_text '1,2\n3,0x10\n' 'line 2: field 2, "0x10", is not a number'
refuses_text '1,2\n3\n' 'line 2: expected 2 fields, but found 1'
refuses_text '1,2\n"3,4\n' 'line 2: a quote is not closed'
refuses_text '1,2\n"3"4,5\n' 'line 2: text follows a closing quote'
refuses_text 'x,y\n1,2\nx,y\n' 'line 3: field 1, "x", is not a number'
for damaged in '1.2.3,4.5.6' 'x,2' 'NA,NA' 'inf,-inf' '\xE2\x88\x921,\xE2\x88\x922'; do
    refuses_text "$damaged"'\n1,2\n3,4\n' 'line 1: field 1'
done
refuses_text '' 'at least two points, but there are 0'
refuses_text 'x,y\n1,2\n' 'at least two points, but there are 1'
refuses_text '1,7\n2,7\n3,7\n' 'column 2 is constant'
refuses_text '-1e308,1\n1e308,2\n' 'column 1 spans'
refuses 'absent.csv: No such file' density_map absent.csv map.svg
refuses 'absent/map.svg: No such file' density_map "$data/airports.csv" absent/map.svg
refuses usage density_map

maps '1,2\n2,1\n3,5\n4,3\n5,4\n1e300,-1e300\n'
says '6, of which 1 outside'
maps '1700000000.1,1\n1700000000.5,2\n1700000000.9,4\n'
says '>1700000000.4</text>' map.svg
maps '"<b> & ""c"", d",caf\xC3\xA9 \xFF\x01\n1,2\n3,4\n'
says '>&#60;b&#62; &#38; "c", d</text>' map.svg
says '>caf&#233; &#65533;&#65533;</text>' map.svg
cp points.csv 'a<b>&.csv'
succeeds density_map 'a<b>&.csv' map.svg
says '>a&#60;b&#62;&#38;.csv</text>' map.svg
