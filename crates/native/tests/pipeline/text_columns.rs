//! Labels and ids on their way from one table to another, and tables of sites.

use std::fs;

use serde_json::{Value, json};
use swathe_formats::features::Features;
use swathe_native::{ErrorCode, Job, Values};

use crate::{
    custom_hooks::on_points,
    support::*,
    text::{job, read},
    text_meaning::followed,
};

fn written(folder: &Folder, job: &Job, args: Value) -> String {
    folder.convert(job, "out.csv", args).unwrap();
    fs::read_to_string(folder.path("out.csv")).unwrap()
}

#[test]
fn text_and_ids_survive_from_csv_to_csv() {
    let folder = Folder::new();
    let text = "x,y,z,name,id,code,slope\n\
                1,2,3,Höhe 7,9007199254740993,007,1.10\n\
                2,3,4,\"a, \"\"b\"\"\nc\",18446744073709551615,010,\n\
                3,4,5,\"#3\",1,0,-1e-7\n";
    let table = job(&folder, "a.csv", text, &json!({}));
    assert_eq!(written(&folder, &table, json!({})), text);
    assert_eq!(written(&folder, &table, json!({ "columns": "code/z" })), "code,z\n007,3\n010,4\n0,5\n");
    assert_eq!(
        written(&folder, &table, json!({ "columns": "code/slope", "fmt": "%.1f" })).lines().nth(1),
        Some("007,1.1")
    );

    for (text, want) in [
        ("name;x;y;z;slope\n1,5 m;1,5;2;3;1.000,25\n", "x,y,z,name,slope\n1.5,2,3,\"1,5 m\",1000.25\n"),
        (
            "x,y,z,at\n1,2,3,a\n1,2,3,12 #3 Main\n1,2,3,b\n",
            "x,y,z,at\n1,2,3,a\n1,2,3,\"12 #3 Main\"\n1,2,3,b\n",
        ),
        ("x y z note\n1 2 3 oak\n1 2 3 old wall\n", "x,y,z,note\n1,2,3,oak\n1,2,3,old wall\n"),
        (
            "x,y,z,a,b,c,d,e\n1,2,3,=1+1,@A1,-2+3,\" +cmd\",-5\n",
            "x,y,z,a,b,c,d,e\n1,2,3,'=1+1,'@A1,'-2+3,'+cmd,-5\n",
        ),
    ] {
        assert_eq!(written(&folder, &job(&folder, "a.csv", text, &json!({})), json!({})), want);
    }
    let other = folder.write("b.csv", "x,y,z,name,kind\n9,9,9,12,tree\n");
    let both = Job::read([folder.write("a.csv", "name,x,y,z\nA,1,2,3\n"), other]);
    assert_eq!(written(&folder, &both, json!({})), "x,y,z,name,kind\n1,2,3,A,\n9,9,9,12,tree\n");
}

#[test]
fn text_stays_with_its_point_through_hooks() {
    let folder = Folder::new();
    let line =
        |at: u32| format!("{at},1,{},p{at}\n", if at.is_multiple_of(7) { -9999 } else { i64::from(at % 3) });
    let lines = |keep: fn(&u32) -> bool| {
        (0..5000).filter(keep).map(line).fold("x,y,z,name\n".to_owned(), |all, own| all + &own)
    };
    let table = job(&folder, "a.csv", lines(|_| true), &json!({})).pipe("range-z", json!({ "min_z": 1 }));
    assert_eq!(written(&folder, &table, json!({})), lines(|at| at % 7 != 0 && at % 3 != 0));

    let even = on_points(|chunk| {
        let keep: Vec<bool> = chunk.floats(["x"])?[0].iter().map(|x| x % 2.0 == 0.0).collect();
        chunk.retain(&keep);
        Ok(())
    });
    let hooked = table.pipe("mine", json!({})).pipe("write", json!({ "output": folder.path("even.csv") }));
    even.run(&hooked, &mut ()).unwrap();
    let want = lines(|at| at % 7 != 0 && at % 3 != 0 && at % 2 == 0);
    assert_eq!(fs::read_to_string(folder.path("even.csv")).unwrap(), want);
}

#[test]
fn what_the_first_lines_do_not_show_is_kept_or_refused() {
    let folder = Folder::new();
    for late in ["A12", "9007199254740993"] {
        let text = format!("x,y,z,id\n{}1,2,3,{late}\n", "1,2,3,4\n".repeat(3000));
        let table = job(&folder, "a.csv", &text, &json!({}));
        assert_eq!(written(&folder, &table, json!({})), text);
        let formatted = json!({ "fmt": "%.0f" });
        assert_fails(
            folder.convert(&table, "b.csv", formatted.clone()),
            ErrorCode::InvalidArgument,
            &["text_columns=id"],
        );
        assert_eq!(written(&folder, &table.clone().option("text_columns", "id"), formatted), text);
        assert_warns(&scan(&table).unwrap().warnings, "text_columns=id");
    }
}

#[test]
fn late_ids_are_never_altered() {
    let folder = Folder::new();
    let with = |late: &str| {
        job(&folder, "a.csv", format!("x,y,z,id\n{}1,2,3,{late}\n", "1,2,3,4\n".repeat(3000)), &json!({}))
    };
    let long = with("9007199254740993");
    assert_fails(columns(&long), ErrorCode::InvalidArgument, &["integer_columns=id"]);
    assert_fails(
        folder.convert(&long, "a.las", json!({})),
        ErrorCode::InvalidArgument,
        &["integer_columns=id"],
    );
    let (las, _) = folder.convert(&long.option("integer_columns", "id"), "a.las", json!({})).unwrap();
    assert!(written(&folder, &las, json!({ "columns": "id" })).ends_with("4\n9007199254740993\n"));

    for late in ["007", "\"007\" "] {
        let padded = with(late);
        assert_fails(folder.convert(&padded, "a.parquet", json!({})), ErrorCode::InvalidArgument, &["zeros"]);
        for remedy in ["text_columns", "integer_columns"] {
            folder.convert(&padded.clone().option(remedy, "id"), "b.parquet", json!({})).unwrap();
        }
        assert_eq!(columns(&padded).unwrap()["id"][3000], 7.0);
    }
    for number in ["1.5e17", "0.5", "0"] {
        folder.convert(&with(number), "c.parquet", json!({})).unwrap();
    }
}

#[test]
fn las_keeps_long_ids_and_says_that_it_has_no_text() {
    let folder = Folder::new();
    let table = job(&folder, "a.csv", "x,y,z,name,id\n1,2,3,a,9007199254740993\n", &json!({}));
    let (las, summary) = folder.convert(&table, "a.las", json!({})).unwrap();
    assert_warns(&summary.warnings, "`name` is text");
    assert_eq!(written(&folder, &las, json!({ "columns": "id" })), "id\n9007199254740993\n");
    assert_fails(
        folder.convert(&table, "a.las", json!({ "columns": "name" })),
        ErrorCode::InvalidArgument,
        &["text"],
    );
    let exact = on_points(|chunk| {
        assert_eq!((chunk.get("id"), chunk.get("name")), (Some(&Values::U64(vec![(1 << 53) + 1])), None));
        Ok(())
    });
    assert_eq!(exact.run(&table.pipe("mine", json!({})), &mut ()).unwrap().points_used, 1);
}

#[test]
fn a_label_may_start_like_a_comment() {
    let count = |text: &str| read(text, json!({})).map(|all| all.len());
    for label in ["#12", "#A", "%5", "//7", "#"] {
        for (text, rows) in [
            (
                format!("name,x,y,z\n{label},1,2,3\nB,1,2,3\n# a remark, with, three, commas\n{label},1,2,3"),
                3,
            ),
            (format!("#origin,5,6,7\nname,x,y,z\n{label},1,2,3\n{label},1,2,3\n"), 2),
            (format!("#name;x;y;z\n{label};1,5;2;3\n"), 1),
        ] {
            assert_eq!(count(&text), Ok(rows), "{text}");
        }
    }
    assert_eq!(count("name x y z\n#1 1 2 3\n# 1 2 3\n# B 1 2 3\nC 1 2 3\n"), Ok(2));
    assert_eq!(count("x,y,z,i\n#1,2,3,4\n1,2,3,4\n"), Ok(1));
    assert_eq!(count("id,x,y,z\n# 1,2,3,4\n1,2,3,4\n"), Ok(1));
    assert_fails(count("name,x,y,z\nA,1,2,3\n#B,1,oops,3\n"), ErrorCode::Damaged, &["line 3", "oops"]);
    for text in ["id,x,y,z\n#11,7,8,9\n12,1,2,3\n", "name,x,y,z\n# A,7,8,9\nB,1,2,3\n"] {
        let either = followed(text, "may be a label");
        assert_eq!(either, [Ok(vec![[7.0, 8.0, 9.0], [1.0, 2.0, 3.0]]), Ok(vec![[1.0, 2.0, 3.0]])]);
    }
}

#[test]
fn sites_are_the_same_however_they_are_saved() {
    for text in [
        "name,lon,lat,radius\nA,10.125,-5.25,500\n#2,11,6,\n",
        "Reef sites\nname;lon;lat;radius_m\nA;10,125;-5,250;500\n;;;\n#2;11;6;\n",
        "\u{feff}sep=;\r\n\"name\";\"Latitude\";\"Longitude\";\"Radius (km)\"\r\n\"A\";-5,25;10,125;0,5\r\n#2;6;11\r\n",
        "name\tlon\tlat\tradius\rA\t10,125\t-5,25\t500\r#2\t11\t6\t\r",
        "# Surveyed in 2020\nname lon lat radius\nA 10.125 -5.25 500\n\n#2 11 6\n",
        "name|lon|lat|radius\n|deg|deg|m\nA|10°07'30\"E|5.25S|500\nname|lon|lat|radius\n#2|11E|6N|\n",
        "name,lon,Lat (S),radius\nA,\"10,125\",\"5,25\",500\n#2,11,-6,\n",
    ] {
        let utf16: Vec<u8> = format!("\u{feff}{}", text.trim_start_matches('\u{feff}'))
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        for bytes in [text.as_bytes(), &utf16] {
            let sites = Features::from_sites(bytes).unwrap();
            let got =
                sites.features.iter().map(|site| json!([site.properties["name"], site.points, site.radius]));
            let want = json!([["A", [[10.125, -5.25]], 500.0], ["#2", [[11.0, 6.0]], null]]);
            assert_eq!((Value::from_iter(got), sites.crs.as_deref()), (want, Some("EPSG:4326")), "{text}");
        }
    }
    for text in ["1,2\n3,4\n", "a,b\n1,2\n", "lon,lon,lat\n1,2,3\n", ""] {
        let error = Features::from_sites(text.as_bytes()).err().unwrap();
        assert!(error.message.contains("header must name") && error.remedies.is_empty(), "{error}");
    }
}
