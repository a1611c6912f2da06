"""How much a treatment changes an outcome.

The shortest message drops weak arcs and shrinks large tables, which is right for describing a table and wrong for
measuring one effect. So the network says only what to adjust for, and the rows give the number:

    question → the probable networks (`readings`) → a plan for each (`plans`) → estimates → one `Effect`
"""
