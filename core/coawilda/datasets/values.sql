-- How values are spelled in files. The macros take text.

-- What R, pandas, databases, GA4 and Go write where a value is missing.
CREATE MACRO present(x) AS CASE WHEN x NOT IN ('NA', 'N/A', 'n/a', '#N/A', 'NULL', 'null', 'NaN', 'nan', 'None', '<NA>',
    'NaT', '\N', '(not set)', '0000-00-00 00:00:00', '0001-01-01T00:00:00Z', '0001-01-01 00:00:00 +0000 UTC') THEN x END;
CREATE MACRO is_false(x) AS lower(x) IN ('false', 'f', 'no', 'n', '0', '0.0', '-1', '''-1');
-- Most cells hold no space, and trimming them all would take longer than reading the file.
CREATE MACRO trimmed(x) AS nullif(CASE WHEN contains(x, ' ') OR contains(x, chr(160)) THEN trim(x) ELSE x END, '');
-- One missing value is enough for pandas to turn integer ids into floats. Those that lost digits get an exponent.
CREATE MACRO float_text(x, bits) AS CASE WHEN NOT isfinite(x) THEN NULL WHEN abs(x) >= 2 ** bits THEN printf('%.16e', x)
    WHEN x = trunc(x) THEN x::BIGINT::VARCHAR ELSE x::VARCHAR END;
CREATE MACRO looks_altered(x) AS if(contains(x, '.'), x SIMILAR TO '-?\d+\.0|-?\d\.\d+E\+\d+', present(x) IS NULL);
-- $1,299.00, 1 299,00 EUR, １２００円, (5) and 5- as plain digits. `mark` is the file's separator of thousands.
CREATE MACRO plain_number(x, mark) AS CASE WHEN x SIMILAR TO '-?\d+(\.\d\d?)?' THEN x ELSE
    translate(x, '０１２３４５６７８９．，－', '0123456789.,-').regexp_replace('[\p{Sc}\pZ''’円元]|\b[A-Z]{3}\b', '', 'g')
    .regexp_replace('^\((.*)\)$|^(.*)-$|^−(.*)', '-\1\2\3').regexp_replace('^(-?)0[.,]', '\1,')
    .regexp_replace('\b[' || mark || '](\d{3})\b', '\1', 'g').replace(',', '.') END;
CREATE MACRO to_number(x) AS CASE WHEN isfinite(try_cast(x AS DOUBLE)) THEN x::DOUBLE END;
-- The values in a|b, ["a", "b"] or ['a', 'b'].
CREATE MACRO to_list(x, marks) AS coalesce(CASE WHEN starts_with(x, '[[') THEN flatten(try_cast(x AS VARCHAR[][]))
    WHEN starts_with(x, '[') THEN coalesce(try_cast(try_cast(x AS JSON) AS VARCHAR[]), try_cast(x AS VARCHAR[])) END,
    regexp_split_to_array(x, marks), []);
CREATE MACRO to_object(x) AS CASE WHEN json_valid(x) AND starts_with(x, '{') THEN x
    WHEN x NOTNULL THEN json_object('metadata', x)::VARCHAR END;
-- Beside a date, a long `time` holds the date too, and a short number is a duration.
CREATE MACRO date_and_time(day, clock) AS CASE WHEN clock SIMILAR TO '\d\d?:\d\d.*'
    THEN regexp_replace(day, '[ T]00:00:00$', '') || ' ' || clock WHEN length(clock) >= 8 THEN clock ELSE day END;
CREATE MACRO to_minute(seconds) AS strftime(epoch_ms((seconds * 1e3)::BIGINT), '%Y-%m-%d %H:%M');
