create table t (name text, city text);
