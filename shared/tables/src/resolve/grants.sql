-- The GRANT for each need ($2 to $4) that the role $1 lacks, with the need's place.
select n::int - 1, format('GRANT %s ON %s %s TO %I;', privilege, replace(kind, 'COLUMN', 'TABLE'), object, $1)
from unnest($2::text[], $3::text[], $4::text[]) with ordinality needs (privilege, kind, given, n),
     coalesce(nullif(given, ''), quote_ident(current_database())) object
where not case kind
    when 'DATABASE' then has_database_privilege($1::name, current_database(), privilege)
    when 'SCHEMA' then has_schema_privilege($1::name, to_regnamespace(object), privilege)
    when 'TABLE' then has_table_privilege($1::name, object, privilege)
    when 'COLUMN' then has_any_column_privilege($1::name, object, privilege)
    when 'SEQUENCE' then has_sequence_privilege($1::name, object, privilege)
    when 'FUNCTION' then has_function_privilege($1::name, object, privilege)
end
order by n
