import pytest

CASES = {
    "java, across modules": (
        """
        //- web/src/main/java/shop/web/Api.java
        package shop.web;
        import shop.core.Order;
        import shop.core.util.*;
        import static shop.core.Order.create;
        import shop.core.Order.Line;
        import shop.core.Hidden;
        import java.util.List;
        ‸class Api {}
        //- core/src/main/java/shop/core/Order.java
        package shop.core;
        public class Order { static Order create() { return null; } class Line {} }
        class Hidden {}
        //- core/src/main/java/misplaced/Money.java
        package shop.core.util;
        public class Money {}
        //- other/Order.java
        package other;
        public class Order {}
        """,
        ["core/src/main/java/shop/core/Order.java", "core/src/main/java/misplaced/Money.java"]
        + ["core/src/main/java/shop/core/Order.java"] * 3
        + [""],
    ),
    "python": (
        """
        //- src/shop/web/api.py
        from ..core import Order
        from . import views
        from shop.core import money
        import shop.core.order as o
        from shop import *
        import json
        from .loop import x
        ‸
        //- src/shop/__init__.py
        //- src/shop/json.py
        //- src/shop/web/__init__.py
        //- src/shop/web/views.py
        //- src/shop/web/loop.py
        from .loop import x
        //- src/shop/core/__init__.py
        from .all import *
        //- src/shop/core/all.py
        from .order import Base as Order
        //- src/shop/core/order.py
        class Base: ...
        //- src/shop/core/money.py
        """,
        [
            *("src/shop/core/order.py", "src/shop/web/views.py", "src/shop/core/money.py", "src/shop/core/order.py"),
            *("src/shop/__init__.py", "", "src/shop/web/loop.py"),
        ],
    ),
    "typescript": (
        """
        //- app/src/pages/cart.ts
        import { total } from "#lib/money"
        import { Order } from "../model"
        import Button from "@/ui/Button.vue"
        import { log } from "./log.js"
        import * as api from "api/client"
        import { shared } from "@acme/shared"
        import { ref } from "vue"
        ‸
        //- app/tsconfig.json
        { "extends": "./tsconfig.base", /* "paths": {} */ }
        //- app/tsconfig.base.json
        { // see https://example.com
          "compilerOptions": { "baseUrl": "src", "paths": { "#lib/*": ["missing/*", "../lib/*"], }, } }
        //- app/lib/money.ts
        export function total() {}
        //- app/src/model/index.ts
        export * from "./order"
        //- app/src/model/order.ts
        export interface Order {}
        //- app/src/ui/Button.vue
        <template><button/></template>
        //- app/src/pages/log.ts
        export const log = () => {}
        //- app/src/api/client/index.tsx
        //- packages/shared/package.json
        {"name": "@acme/shared"}
        //- packages/shared/src/index.ts
        export const shared = 1
        """,
        [
            *("app/lib/money.ts", "app/src/model/order.ts", "app/src/ui/Button.vue", "app/src/pages/log.ts"),
            *("app/src/api/client/index.tsx", "packages/shared/src/index.ts", ""),
        ],
    ),
    "commonjs": (
        """
        //- lib/a.js
        const Cart = require("./cart");
        const { add } = require("../util");
        const fs = require("fs");
        ‸
        //- lib/cart.js
        class Cart {}
        module.exports = Cart;
        //- util/index.js
        exports.add = (a, b) => a + b;
        """,
        ["lib/cart.js", "util/index.js", ""],
    ),
    "go": (
        """
        //- svc/cmd/main.go
        package main
        import (
            "example.com/shop/v2/order"
            m "example.com/money"
            "fmt"
        )
        ‸
        //- svc/go.mod
        module example.com/shop/v2
        replace example.com/money => ../money
        //- svc/order/order.go
        package order
        //- svc/order/line.go
        package order
        //- svc/order/order_test.go
        package order
        //- money/money.go
        package money
        //- svc/fmt/fmt.go
        package fmt
        """,
        ["svc/order/line.go svc/order/order.go", "money/money.go", ""],
    ),
    "c": (
        """
        //- src/net/tcp.c
        #include "util.h"
        #include <shop/api.h>
        #include "../core.h"
        #include <stdio.h>
        ‸
        //- src/net/util.h
        //- src/util.h
        //- src/core.h
        //- include/shop/api.h
        """,
        ["src/net/util.h", "include/shop/api.h", "src/core.h", ""],
    ),
    "csharp": (
        """
        //- Web/Api.cs
        using Shop.Core;
        using static Shop.Core.Money;
        using O = Shop.Core.Order;
        using System;
        ‸
        //- Core/Order.cs
        namespace Shop.Core { class Order {} }
        //- Elsewhere/Money.cs
        namespace Shop.Core;
        static class Money {}
        """,
        ["Core/Order.cs Elsewhere/Money.cs", "Elsewhere/Money.cs", "Core/Order.cs", ""],
    ),
    "rust": (
        """
        //- src/web/api.rs
        use crate::core::Order;
        use super::views;
        use std::fmt;
        ‸
        //- src/lib.rs
        //- src/core.rs
        pub struct Order;
        //- src/web/mod.rs
        //- src/web/views.rs
        """,
        ["src/core.rs", "src/web/views.rs", ""],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_each_import_leads_to_its_file(connect, project, name):
    files, expected = CASES[name]
    project.write(files)
    rpc = connect()
    rpc.call("RAG:INDEX")
    imports = rpc.call("CODE:OUTLINE", path=project.cursor["path"])["imports"]
    assert [" ".join(statement["paths"]) for statement in imports] == expected
